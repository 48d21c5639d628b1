//! Which providers a capture enables: those that bound the regions, their `SpecialProviders`, and
//! the kernel's process events.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::known::{self, Breadth, Detail, KernelEvents};
use crate::regions::{ProviderRef, RegionSet};

/// How ETW is told which provider is meant. Only a GUID is certain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Address {
    Guid(Uuid),
    /// A name for Windows to look up among the installed manifests.
    Registered(String),
    /// A name whose hash is the GUID, as is usual for TraceLogging and EventSource.
    Hashed(String),
}

impl Address {
    fn of_name(name: &str) -> Self {
        let known = known::NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let lower = name.to_lowercase();
        match known.map(|&(_, guid)| guid).or_else(|| Uuid::try_parse(name).ok()) {
            Some(guid) => Self::Guid(guid),
            None if known::REGISTERED_PREFIXES.iter().any(|prefix| lower.starts_with(prefix)) => {
                Self::Registered(name.to_owned())
            }
            None => Self::Hashed(name.to_owned()),
        }
    }

    /// Equal for all spellings of one provider.
    fn key(&self) -> ProviderRef {
        match self {
            Self::Guid(guid) => ProviderRef::Guid(*guid),
            Self::Registered(name) | Self::Hashed(name) => ProviderRef::Name(name.to_lowercase()),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Provider {
    pub(super) address: Address,
    breadth: Breadth,
}

impl Provider {
    pub(super) fn detail(&self) -> Detail {
        match self.address {
            Address::Guid(guid) => Detail::of(guid, self.breadth),
            _ => Detail::EVERYTHING,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    providers: BTreeMap<ProviderRef, Provider>,
    pub(super) kernel: BTreeSet<KernelEvents>,
    /// Names from the user's own files that no GUID is known for.
    unverified: BTreeSet<String>,
}

impl Plan {
    pub(crate) fn for_regions(set: &RegionSet) -> Self {
        let kernel = [KernelEvents::ProcessesAndThreads, KernelEvents::Images].into();
        let mut plan = Self { providers: BTreeMap::new(), kernel, unverified: BTreeSet::new() };
        plan.enable(Address::Guid(known::KERNEL_PROCESS), Breadth::Usual);
        for (_, definition) in set.definitions() {
            let is_users = set.files()[definition.file].path.is_some();
            let special = definition.special_providers.iter().map(|name| Address::of_name(name));
            let bounding = definition.providers().map(|provider| match provider {
                ProviderRef::Guid(guid) => Address::Guid(*guid),
                ProviderRef::Name(name) => Address::of_name(name),
            });
            let breadth = if is_users { Breadth::Wide } else { Breadth::Usual };
            // `SpecialProviders` go first, since only they keep the letter case of a name.
            let all = special.map(|it| (it, Breadth::Usual)).chain(bounding.map(|it| (it, breadth)));
            for (address, breadth) in all {
                if let ProviderRef::Name(name) = address.key() {
                    plan.unverified.extend(is_users.then_some(name));
                }
                plan.enable(address, breadth);
            }
        }
        plan
    }

    /// Adds what `tracewalk cpu` reads.
    pub(crate) fn add_cpu(&mut self) {
        self.kernel.extend([
            KernelEvents::ContextSwitches,
            KernelEvents::ReadyThreads,
            KernelEvents::Samples,
        ]);
    }

    pub(crate) fn warning(&self) -> Option<String> {
        let names = self.unverified.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        (!names.is_empty()).then(|| {
            format!("no GUID is known for {names}; if the trace lacks one, give its GUID in the regions file")
        })
    }

    /// GUIDs, then names, each in order.
    pub(super) fn providers(&self) -> impl Iterator<Item = &Provider> {
        self.providers.values()
    }

    fn enable(&mut self, address: Address, breadth: Breadth) {
        match known::KERNEL_CLASSES.iter().find(|&&(class, _)| address == Address::Guid(class)) {
            Some(&(_, events)) => self.kernel.extend([events]),
            None => {
                let provider = self.providers.entry(address.key()).or_insert(Provider { address, breadth });
                provider.breadth = provider.breadth.max(breadth);
            }
        }
    }
}
