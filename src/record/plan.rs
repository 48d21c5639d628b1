//! Which providers a capture enables: those that bound the regions, their `SpecialProviders`, and
//! the kernel's process events.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::known::{self, EnableSettings, KernelEvents, Verbosity};
use crate::regions::{ProviderRef, RegionSet};

/// How ETW is told which provider is meant. Only a GUID is certain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ProviderIdentity {
    Guid(Uuid),
    /// A name for Windows to look up among the installed manifests.
    Registered(String),
    /// A name whose hash is the GUID, as is usual for TraceLogging and EventSource.
    Hashed(String),
}

impl ProviderIdentity {
    fn of_name(name: &str) -> Self {
        let known = known::NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let lower = name.to_lowercase();
        if name.eq_ignore_ascii_case(known::KERNEL_NAME) {
            return Self::Guid(known::KERNEL);
        }
        match known.map(|&(_, guid)| guid).or_else(|| Uuid::try_parse(name).ok()) {
            Some(guid) => Self::Guid(guid),
            None if known::REGISTERED_PREFIXES.iter().any(|prefix| lower.starts_with(prefix)) => {
                Self::Registered(name.to_owned())
            }
            None => Self::Hashed(name.to_owned()),
        }
    }

    fn of(provider: &ProviderRef) -> Self {
        match provider {
            ProviderRef::Guid(guid) => Self::Guid(*guid),
            ProviderRef::Name(name) => Self::of_name(name),
        }
    }

    /// The group that logs this class of the kernel's events, if it is one.
    fn kernel_group(&self) -> Option<KernelEvents> {
        known::KERNEL_CLASSES
            .iter()
            .find(|&&(class, ..)| *self == Self::Guid(class))
            .map(|&(.., group)| group)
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
    pub(super) address: ProviderIdentity,
    verbosity: Verbosity,
}

impl Provider {
    pub(super) fn detail(&self) -> EnableSettings {
        match self.address {
            ProviderIdentity::Guid(guid) => EnableSettings::of(guid, self.verbosity),
            _ => EnableSettings::EVERYTHING,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    providers: BTreeMap<ProviderRef, Provider>,
    pub(super) kernel: BTreeSet<KernelEvents>,
    has_stacks: bool,
    /// A region has an event of the kernel whose name does not tell which group logs it.
    has_unknown_kernel_event: bool,
    /// Names from the user's own files that no GUID is known for.
    unverified: BTreeSet<String>,
}

impl Plan {
    pub(crate) fn for_regions(set: &RegionSet) -> Self {
        let kernel = [KernelEvents::ProcessesAndThreads, KernelEvents::Images].into();
        let mut plan = Self {
            providers: BTreeMap::new(),
            kernel,
            has_stacks: false,
            has_unknown_kernel_event: false,
            unverified: BTreeSet::new(),
        };
        plan.enable(ProviderIdentity::Guid(known::KERNEL_PROCESS), Verbosity::Usual);
        // Of the built-in regions, a capture is only for those of a WinUI launch.
        for (_, definition) in set.definitions().filter(|(_, it)| it.is_core) {
            let is_users = set.files()[definition.file].path.is_some();
            let special = definition.special_providers.iter().map(|name| ProviderIdentity::of_name(name));
            let bounding = definition.providers().map(ProviderIdentity::of);
            let verbosity = if is_users { Verbosity::Wide } else { Verbosity::Usual };
            // `SpecialProviders` go first, since only they keep the letter case of a name.
            let all = special.map(|it| (it, Verbosity::Usual)).chain(bounding.map(|it| (it, verbosity)));
            for (address, verbosity) in all {
                if let ProviderRef::Name(name) = address.key() {
                    plan.unverified.extend(is_users.then_some(name));
                }
                plan.enable(address, verbosity);
            }
            for (provider, name) in definition.event_names() {
                plan.enable_kernel_event(&ProviderIdentity::of(provider), name);
            }
        }
        plan
    }

    /// Adds the scheduler's events and samples, each with its stack.
    pub(crate) fn add_cpu(&mut self) {
        self.has_stacks = true;
        self.kernel.extend([
            KernelEvents::ContextSwitches,
            KernelEvents::ReadyThreads,
            KernelEvents::Samples,
        ]);
    }

    /// The groups whose events get a stack.
    pub(super) fn stacks(&self) -> impl Iterator<Item = KernelEvents> {
        self.kernel.iter().copied().filter(|events| self.has_stacks && events.stack_event().is_some())
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        let unknown_event = self.has_unknown_kernel_event.then(|| {
            let kernel = known::KERNEL_NAME;
            format!(
                "an event of {kernel} is recorded only if its Name begins with its class, as in DiskIo/Read"
            )
        });
        let names = self.unverified.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
        let unverified = (!names.is_empty()).then(|| {
            format!("no GUID is known for {names}; if the trace lacks one, give its GUID in the regions file")
        });
        unverified.into_iter().chain(unknown_event)
    }

    /// GUIDs, then names, each in order.
    pub(super) fn providers(&self) -> impl Iterator<Item = &Provider> {
        self.providers.values()
    }

    /// Only the event's name tells which of the kernel's groups is meant.
    fn enable_kernel_event(&mut self, provider: &ProviderIdentity, name: Option<&str>) {
        let is_whole_kernel = *provider == ProviderIdentity::Guid(known::KERNEL);
        if is_whole_kernel || provider.kernel_group().is_some() {
            let group = name.and_then(known::group_of_event);
            self.has_unknown_kernel_event |= is_whole_kernel && group.is_none();
            self.kernel.extend(group);
        }
    }

    fn enable(&mut self, address: ProviderIdentity, verbosity: Verbosity) {
        match address.kernel_group() {
            Some(events) => self.kernel.extend([events]),
            None if address == ProviderIdentity::Guid(known::KERNEL) => {}
            None => {
                let provider = self.providers.entry(address.key()).or_insert(Provider { address, verbosity });
                provider.verbosity = provider.verbosity.max(verbosity);
            }
        }
    }
}
