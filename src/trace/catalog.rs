//! The small tables that events point into.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use uuid::Uuid;

use super::{
    Kind, KindId, Nanos, OsId, PartId, Process, ProcessId, Provider, ProviderId, Role, Thread, ThreadId,
};

#[derive(Default)]
pub(crate) struct Catalog {
    providers: Vec<Provider>,
    provider_ids: HashMap<Provider, ProviderId>,
    kinds: Vec<Kind>,
    processes: Vec<Process>,
    threads: Vec<Thread>,
}

impl Catalog {
    /// Finds or adds a provider.
    pub(crate) fn provider(&mut self, name: &str, guid: Option<Uuid>) -> ProviderId {
        let provider = Provider { name: name.to_owned(), guid };
        *self.provider_ids.entry(provider).or_insert_with_key(|provider| {
            self.providers.push(provider.clone());
            ProviderId::new(self.providers.len() - 1)
        })
    }

    pub(crate) fn add_kind(&mut self, kind: Kind) -> KindId {
        self.kinds.push(kind);
        KindId::new(self.kinds.len() - 1)
    }

    pub(crate) fn add_process(&mut self, process: Process) -> ProcessId {
        self.processes.push(process);
        ProcessId::new(self.processes.len() - 1)
    }

    pub(crate) fn add_thread(&mut self, thread: Thread) -> ThreadId {
        self.threads.push(thread);
        ThreadId::new(self.threads.len() - 1)
    }

    /// Moves the rows of one part's catalog behind this one's. Only providers are shared.
    pub(crate) fn append(&mut self, other: Catalog, part: PartId) {
        let providers: Vec<_> = other.providers.iter().map(|it| self.provider(&it.name, it.guid)).collect();
        for mut kind in other.kinds {
            (kind.provider, kind.part) = (providers[kind.provider.index()], part);
            self.kinds.push(kind);
        }
        for mut thread in other.threads {
            thread.process = ProcessId::new(self.processes.len() + thread.process.index());
            self.threads.push(thread);
        }
        self.processes.extend(other.processes);
    }

    /// Only where a kernel recorded the part does id 0 mean idle. Elsewhere it is an id like any other.
    pub(crate) fn mark_idle_threads(&mut self) {
        if self.kinds.iter().any(|kind| matches!(kind.role, Role::Sample | Role::Scheduling)) {
            for thread in &mut self.threads {
                thread.is_idle =
                    [&thread.tid, &self.processes[thread.process.index()].pid].contains(&&OsId::Number(0));
            }
        }
    }

    pub(super) fn map_times(&mut self, map: impl Fn(Nanos) -> Nanos) {
        for process in &mut self.processes {
            (process.start, process.end) = (process.start.map(&map), process.end.map(&map));
        }
        for thread in &mut self.threads {
            (thread.since, thread.end) = (map(thread.since), thread.end.map(&map));
        }
    }
}

macro_rules! tables {
    ($($table:ident: $id:ident => $row:ident),*) => {$(
        impl Catalog {
            /// Every row with its id, in order of id.
            pub(crate) fn $table(&self) -> impl ExactSizeIterator<Item = ($id, &$row)> + Clone {
                self.$table.iter().enumerate().map(|(index, row)| ($id::new(index), row))
            }
        }

        impl Index<$id> for Catalog {
            type Output = $row;

            #[inline]
            fn index(&self, id: $id) -> &$row {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$id> for Catalog {
            fn index_mut(&mut self, id: $id) -> &mut $row {
                &mut self.$table[id.index()]
            }
        }
    )*};
}

tables! {
    providers: ProviderId => Provider,
    kinds: KindId => Kind,
    processes: ProcessId => Process,
    threads: ThreadId => Thread
}
