//! Every kind of warning. Scripts test for the names, so a released one never changes.
//!
//! A new format takes the kind that fits (`CutShort`, `DamagedBytes`, `LostEvents`) before it adds one.

macro_rules! warning_kinds {
    ($($kind:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum WarningKind {
            $($kind,)*
        }

        impl WarningKind {
            pub(crate) const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

warning_kinds! {
    ArchiveDamaged = "archive_damaged",
    AsyncEndWithoutBegin = "async_end_without_begin",
    BadMetadata = "bad_metadata",
    BadSchema = "bad_schema",
    BeforeFirstEvent = "before_first_event",
    BeginWithoutEnd = "begin_without_end",
    BufferOverrun = "buffer_overrun",
    CircularWrapped = "circular_wrapped",
    ClockOffsetIgnored = "clock_offset_ignored",
    ClockUnknown = "clock_unknown",
    ClocksNotLinked = "clocks_not_linked",
    CompactSwitchesNotRead = "compact_switches_not_read",
    CutShort = "cut_short",
    DamagedBytes = "damaged_bytes",
    DamagedPackets = "damaged_packets",
    DoubtfulWrap = "doubtful_wrap",
    EndWithoutBegin = "end_without_begin",
    EventTooLarge = "event_too_large",
    ExpansionLimit = "expansion_limit",
    FtraceEventsLost = "ftrace_events_lost",
    InternedNameMissing = "interned_name_missing",
    InternedNameRedefined = "interned_name_redefined",
    JsonDamaged = "json_damaged",
    JsonRepaired = "json_repaired",
    JsonTooDeep = "json_too_deep",
    LostBuffers = "lost_buffers",
    LostEvents = "lost_events",
    LostPackets = "lost_packets",
    LostSamples = "lost_samples",
    MissingBuffers = "missing_buffers",
    NamesNotDemangled = "names_not_demangled",
    NeverClosed = "never_closed",
    NoCommonClock = "no_common_clock",
    NoDuration = "no_duration",
    NoTime = "no_time",
    NotAnEvent = "not_an_event",
    OtherUuid = "other_uuid",
    PacketTooLong = "packet_too_long",
    PacketsDropped = "packets_dropped",
    PayloadDamaged = "payload_damaged",
    PayloadLong = "payload_long",
    PayloadShort = "payload_short",
    PayloadTextMissing = "payload_text_missing",
    PayloadTooDeep = "payload_too_deep",
    PayloadTooLong = "payload_too_long",
    PayloadTooManyValues = "payload_too_many_values",
    PdbRefused = "pdb_refused",
    RegionCrossesProcesses = "region_crosses_processes",
    RegionInEveryProcess = "region_in_every_process",
    RepeatedBuffer = "repeated_buffer",
    RepeatedFile = "repeated_file",
    SamplesNotRead = "samples_not_read",
    SeveralCounters = "several_counters",
    SeveralMachines = "several_machines",
    StackKeyMismatch = "stack_key_mismatch",
    StackTooDeep = "stack_too_deep",
    StateInDoubt = "state_in_doubt",
    StateMissing = "state_missing",
    SwitchesMissing = "switches_missing",
    SystemTraceNotRead = "system_trace_not_read",
    TimeBackwards = "time_backwards",
    TimeMissing = "time_missing",
    TimeOutOfRange = "time_out_of_range",
    TimePastPacket = "time_past_packet",
    TooManyCrossingSlices = "too_many_crossing_slices",
    TooManyRegions = "too_many_regions",
    TrackCycle = "track_cycle",
    UndecodedEvents = "undecoded_events",
    UnknownPhase = "unknown_phase",
    UnknownVersion = "unknown_version",
    UnreadablePayload = "unreadable_payload",
    UnreadableStream = "unreadable_stream",
    UnreadableTrace = "unreadable_trace",
    UnrelatedClocks = "unrelated_clocks",
    WrongBufferSize = "wrong_buffer_size",
}
