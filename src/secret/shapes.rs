//! What credentials look like. The shapes are those that their issuers publish.

use std::sync::OnceLock;

use regex::Regex;

pub struct Shape {
    pub kind: &'static str,
    pub form: Form,
    /// Every match has one of these, so most texts never cause the pattern to be compiled.
    markers: &'static [&'static str],
    /// Its first group is the value.
    pattern: &'static str,
    compiled: OnceLock<Regex>,
}

/// Decides how a real value is told from an example.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Token,
    /// Known only by the name that it is assigned to.
    Assigned,
    Password,
    KeyBlock,
}

impl Shape {
    /// `None` if nothing in `text` can match.
    pub fn pattern_for(&self, text: &str) -> Option<&Regex> {
        let compile = || {
            let ascii = self.pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[0-9A-Za-z_]");
            Regex::new(&ascii).expect("a test compiles every pattern")
        };
        let is_in_text = |marker: &&str| memchr::memmem::find(text.as_bytes(), marker.as_bytes()).is_some();
        self.markers.iter().any(is_in_text).then(|| self.compiled.get_or_init(compile))
    }
}

const fn shape(
    form: Form,
    kind: &'static str,
    markers: &'static [&'static str],
    pattern: &'static str,
) -> Shape {
    Shape { kind, form, markers, pattern, compiled: OnceLock::new() }
}

const fn token(kind: &'static str, markers: &'static [&'static str], pattern: &'static str) -> Shape {
    shape(Form::Token, kind, markers, pattern)
}

/// Where two match the same text, the earlier one names it.
pub static SHAPES: [Shape; 29] = [
    shape(
        Form::KeyBlock,
        "private key",
        &["PRIVATE KEY"],
        r#"(?x) -----BEGIN[\ A-Z0-9]*PRIVATE\ KEY(?:\ BLOCK)?-----
           (?: (?:[\s>\#"',+]|\\[nr])* (?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]* )*
           (?:[\s>\#"',+]|\\[nr])*
           ( [A-Za-z0-9+/=]{16,} (?: (?:[\s>\#"',+]|\\[nr])+ [A-Za-z0-9+/=]{16,} )*
             (?: (?:[\s>\#"',+]|\\[nr])+ [A-Za-z0-9+/=]+ (?:[\s>\#"',+]|\\[nr])* -----END )? )"#,
    ),
    token("age key", &["AGE-SECRET-KEY-1"], r"(AGE-SECRET-KEY-1[0-9A-Z]{58})"),
    token("AWS access key", &["AKIA", "ASIA"], r"\b(A[KS]IA[0-9A-Z]{16})\b"),
    token("Alibaba Cloud key", &["LTAI"], r"\b(LTAI[0-9A-Za-z]{16,20})\b"),
    token("Tencent Cloud key", &["AKID"], r"\b(AKID[0-9A-Za-z]{32})\b"),
    token("Azure storage key", &["AccountKey="], r"AccountKey=([0-9A-Za-z+/]{86}==)"),
    token("Google API key", &["AIza"], r"(AIza[\w-]{35,})"),
    token("Google OAuth secret", &["GOCSPX-", "ya29."], r"(GOCSPX-[\w-]{28,}|ya29\.[\w-]{50,})"),
    token("DigitalOcean token", &["_v1_"], r"(do[opr]_v1_[0-9a-f]{64})"),
    token(
        "GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(gh[pousr]_[0-9A-Za-z]{30,}|github_pat_\w{50,})",
    ),
    token("GitLab token", &["glpat-", "glrt-", "gldt-"], r"(gl(?:pat|rt|dt)-[\w-]{20,})"),
    token("npm token", &["npm_"], r"\b(npm_[0-9A-Za-z]{36,})"),
    token("PyPI token", &["pypi-AgE"], r"(pypi-AgE[\w-]{50,})"),
    token("Docker token", &["dckr_pat_"], r"(dckr_pat_[\w-]{27,})"),
    token("Hugging Face token", &["hf_"], r"\b(hf_[0-9A-Za-z]{34,})"),
    token("Anthropic key", &["sk-ant-"], r"(sk-ant-[\w-]{32,})"),
    token("OpenAI-style key", &["sk-"], r"\b(sk-[\w-]{32,})"),
    token("model API key", &["gsk_", "xai-", "pplx-", "r8_"], r"\b((?:gsk_|xai-|pplx-|r8_)[0-9A-Za-z]{37,})"),
    token("Slack token", &["xox", "xapp-"], r"((?:xox[abeprs]|xapp)-[0-9]+-[0-9A-Za-z-]{20,})"),
    token(
        "webhook secret",
        &["hooks.slack.com/", "/api/webhooks/"],
        r"(?:hooks\.slack\.com/services/\w+/\w+|discord(?:app)?\.com/api/webhooks/[0-9]+)/([\w-]{24,})",
    ),
    token("Telegram bot token", &[":AA"], r"[0-9]{8,10}:(AA[\w-]{33,})"),
    token("Stripe key", &["k_live_", "whsec_"], r"((?:[sr]k_live|whsec)_[0-9A-Za-z]{24,})"),
    token("Shopify token", &["shpat_", "shpss_"], r"(shp(?:at|ss)_[0-9a-fA-F]{32})"),
    token("SendGrid key", &["SG."], r"\b(SG\.[\w-]{22}\.[\w-]{43})"),
    token("Notion token", &["ntn_"], r"\b(ntn_[0-9A-Za-z]{40,})"),
    token("Linear key", &["lin_api_"], r"(lin_api_[0-9A-Za-z]{40})"),
    token("JSON web token", &[".eyJ"], r"(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,})"),
    shape(Form::Password, "password in a URL", &["://"], r#"://[^\s/:@"'`]*:([^\s/"'`]+)@[\w\[]"#),
    shape(
        Form::Assigned,
        "key or password",
        &["=", ":", "："],
        r#"(?x) (?: (?i-u: (?:api|access|secret|app)[_-]?key | secret | token | password )
                    ["'`*]*\ *[:=：]\ *["'`]? | Bearer\ )
           ( [0-9A-Za-z][\w+/.=-]{23,} )"#,
    ),
];
