//! The places where a test can stop the program: every write, rename, commit and push.
//!
//! In a build with the `failpoints` feature, `FAILPOINTS='write=7*off->1*return(abort)'` aborts at the
//! eighth, and `return(error)` fails it as a full disk would. Other builds have no such code.

/// Called just before `what` is done.
#[cfg(feature = "failpoints")]
pub fn check(what: &str) -> std::io::Result<()> {
    static FROM_ENVIRONMENT: std::sync::Once = std::sync::Once::new();
    FROM_ENVIRONMENT.call_once(|| std::mem::forget(fail::FailScenario::setup()));
    tracing::debug!("failpoint reached: {what}");
    fail::fail_point!("write", |fault: Option<String>| {
        if fault.as_deref() == Some("abort") {
            std::process::abort();
        }
        Err(std::io::ErrorKind::StorageFull.into())
    });
    Ok(())
}

#[cfg(not(feature = "failpoints"))]
pub fn check(_what: &str) -> std::io::Result<()> {
    Ok(())
}
