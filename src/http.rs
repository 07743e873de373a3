//! The HTTP client, for the two things that use one: downloading a model, and asking one.

use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

/// It trusts what the system trusts, so a company's proxy works.
pub fn agent(timeout: Duration) -> ureq::Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let config = ureq::Agent::config_builder()
        .tls_config(tls)
        .user_agent(concat!("curator/", env!("CARGO_PKG_VERSION")));
    config.timeout_connect(Some(Duration::from_secs(30))).timeout_global(Some(timeout)).build().into()
}
