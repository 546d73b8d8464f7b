//! Whether a stopping process clears status, as a pure state machine.
//!
//! external-dns deletes the records of an Ingress without an address, so any doubt means keep.

use std::time::Duration;

/// How long it takes for a successor, or a peer's own termination, to show in the slices.
pub const SETTLE_TIME: Duration = Duration::from_secs(5);

/// A fresh read of the publish Service's EndpointSlices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoints {
    Unreadable,
    /// Another endpoint that is not terminating. One that is not ready yet counts.
    Successor,
    NoSuccessor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    Unreadable,
    WantsReplicas,
    /// The workload is scaled to zero or gone, or the pod never had one.
    NoObjection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Release the Lease, and look again.
    StepAside,
    /// Hold or take the Lease, and look again.
    Campaign,
    AskWorkload,
    Clear,
    Keep(Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("--update-status-on-shutdown is off")]
    SwitchedOff,
    #[error("without --publish-service there is no telling whether other replicas remain")]
    NoService,
    #[error("the publish Service's endpoints never listed this process")]
    NeverListed,
    #[error("another replica is behind the publish Service")]
    Successor,
    #[error("the publish Service or its EndpointSlices cannot be read")]
    EndpointsUnreadable,
    #[error("the Lease could not be taken")]
    NoLease,
    #[error("our workload still wants replicas")]
    WorkloadWantsReplicas,
    #[error("our pod's workload cannot be read")]
    WorkloadUnreadable,
    #[error("our own address is unknown")]
    NoAddress,
}

/// Time to take a Lease once it has expired.
const LEASE_MARGIN: Duration = Duration::from_secs(2);

pub struct Decision {
    lease_ttl: Duration,
    alone_since: Option<Duration>,
}

impl Decision {
    pub fn new(lease_ttl: Duration) -> Self {
        Self { lease_ttl, alone_since: None }
    }

    /// `now` counts from SIGTERM.
    pub fn after_endpoints(
        &mut self,
        now: Duration,
        endpoints: Endpoints,
        was_ever_endpoint: bool,
        leading: bool,
    ) -> Next {
        match endpoints {
            Endpoints::Unreadable => Next::Keep(Reason::EndpointsUnreadable),
            _ if !was_ever_endpoint => Next::Keep(Reason::NeverListed),
            Endpoints::Successor if now >= SETTLE_TIME => Next::Keep(Reason::Successor),
            // When all stop together, SIGTERM can come before the slices say so.
            Endpoints::Successor => {
                self.alone_since = None;
                Next::StepAside
            }
            Endpoints::NoSuccessor => {
                let alone = now.saturating_sub(*self.alone_since.get_or_insert(now));
                // Long enough for a peer that holds the Lease to finish, or for a dead one's to expire.
                let lease_deadline = SETTLE_TIME.max(self.lease_ttl) + LEASE_MARGIN;
                if leading && alone >= SETTLE_TIME {
                    Next::AskWorkload
                } else if alone >= lease_deadline {
                    Next::Keep(Reason::NoLease)
                } else {
                    Next::Campaign
                }
            }
        }
    }

    /// Endpoints cannot show that a pod is about to be replaced, as in a `Recreate` rollout or the
    /// eviction of a lone replica. The workload can.
    pub fn after_workload(workload: Workload, knows_address: bool) -> Next {
        match workload {
            Workload::Unreadable => Next::Keep(Reason::WorkloadUnreadable),
            Workload::WantsReplicas => Next::Keep(Reason::WorkloadWantsReplicas),
            Workload::NoObjection if knows_address => Next::Clear,
            Workload::NoObjection => Next::Keep(Reason::NoAddress),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Next::*;
    use super::Reason::*;
    use super::*;

    /// One character a second: `s` a successor, `x` an error, and alone with (`L`) or without (`-`) the Lease.
    fn steps(looks: &str, was_ever_endpoint: bool) -> Vec<Next> {
        let mut decision = Decision::new(Duration::from_secs(8));
        let step = |(second, look)| {
            let endpoints = match look {
                's' => Endpoints::Successor,
                'x' => Endpoints::Unreadable,
                _ => Endpoints::NoSuccessor,
            };
            decision.after_endpoints(
                Duration::from_secs(second),
                endpoints,
                was_ever_endpoint,
                look == 'L',
            )
        };
        (0..).zip(looks.chars()).map(step).collect()
    }

    #[test]
    fn it_goes_on_only_after_five_seconds_alone_with_the_lease() {
        for (looks, last) in [
            ("LLLLLL", AskWorkload),
            ("-----L", AskWorkload),
            ("--------L", AskWorkload),
            ("ss-LLLLL", AskWorkload),
            ("LLsLLLLLL", AskWorkload),
            ("ssssss", Keep(Successor)),
            ("LLLsss", Keep(Successor)),
            ("ssss-LLs", Keep(Successor)),
            ("x", Keep(EndpointsUnreadable)),
            ("LLLLLx", Keep(EndpointsUnreadable)),
            ("-----------", Keep(NoLease)),
        ] {
            let mut steps = steps(looks, true);
            assert_eq!(steps.pop(), Some(last), "{looks}");
            let expected = looks.chars().map(|look| if look == 's' { StepAside } else { Campaign });
            assert_eq!(steps, Vec::from_iter(expected.take(steps.len())), "{looks}");
        }
    }

    #[test]
    fn a_process_that_was_never_an_endpoint_keeps() {
        assert_eq!(steps("L", false), [Keep(NeverListed)]);
    }

    #[test]
    fn the_workload_has_the_last_word() {
        for (workload, knows_address, next) in [
            (Workload::NoObjection, true, Clear),
            (Workload::NoObjection, false, Keep(NoAddress)),
            (Workload::WantsReplicas, true, Keep(WorkloadWantsReplicas)),
            (Workload::Unreadable, true, Keep(WorkloadUnreadable)),
        ] {
            assert_eq!(Decision::after_workload(workload, knows_address), next);
        }
    }
}
