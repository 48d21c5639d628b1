//! Files that are cut, overwritten, or wrong about themselves.

use super::*;
use crate::demo::etl::testing::compress_buffers;
use crate::support::progress::Progress;
use crate::trace::Span;

const SIZE: usize = 512;
/// Three events fill a buffer.
const EVENTS: i128 = 18;
/// Where the log file header has its end time and its clock rate.
const END_TIME: usize = 72 + 32 + 16;
const FREQUENCY: usize = 72 + 32 + 256;

fn plain() -> Vec<u8> {
    let mut recording = Recording::default();
    for number in 1..=EVENTS as u32 {
        recording.add(at(number.into()), &logged(Logging::of("Tick").u32("n", number)));
    }
    recording.to_bytes(&session(SIZE as u32))
}

fn both() -> [Vec<u8>; 2] {
    [plain(), compress_buffers(&plain())]
}

/// Where buffer `number` of an undamaged file starts.
fn offset_of(file: &[u8], number: usize) -> usize {
    (0..number).fold(0, |at, _| at + u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize)
}

fn overwritten(mut file: Vec<u8>, at: usize, new: &[u8]) -> Trace {
    file[at..at + new.len()].copy_from_slice(new);
    open(file)
}

fn missing(trace: &Trace) -> Vec<i128> {
    let found: Vec<i128> = events(trace).filter_map(|it| fields(trace, it).get("n")?.as_integer()).collect();
    (1..=EVENTS).filter(|number| !found.contains(number)).collect()
}

#[test]
fn a_file_cut_at_any_byte_opens_up_to_the_cut() {
    for file in both() {
        let mut most = 0;
        for len in SIZE..file.len() {
            let trace = open(file[..len].to_vec());
            assert_eq!(warnings(&trace), [("cut_short", 1)], "cut at {len}");
            assert!(trace.len() >= most);
            most = trace.len();
            assert!(missing(&trace).into_iter().eq(most as i128..=EVENTS));
        }
        assert!(most as i128 >= EVENTS);
    }
    let error = open_bytes(plain()[..200].to_vec(), &LoadOptions::default()).err().unwrap();
    assert!(error.to_string().contains("header is cut short"));
}

#[test]
fn reading_goes_on_after_a_buffer_of_zeros_or_noise() {
    for file in both() {
        let (start, end) = (offset_of(&file, 3), offset_of(&file, 4));
        let mut noise = vec![0; end - start];
        for seed in 0..20 {
            let trace = overwritten(file.clone(), start, &noise);
            assert_eq!(missing(&trace), [7, 8, 9]);
            assert_eq!(warnings(&trace), [("damaged_bytes", noise.len() as u64)]);
            let place = format!("byte {}", crate::support::units::count(start as u64));
            assert!(trace.diagnostics().warnings()[0].message.contains(&place));
            assert_eq!(trace.gaps().spans(), [Span::new(600, 1000)]);
            fastrand::Rng::with_seed(seed).fill(&mut noise);
        }
    }
}

#[test]
fn a_repeated_buffer_is_read_once() {
    for file in both() {
        let trace = open([&file[..offset_of(&file, 4)], &file[offset_of(&file, 3)..]].concat());
        assert_eq!((trace.len(), warnings(&trace)), (open(file).len(), vec![("repeated_buffer", 1)]));
    }
}

#[test]
fn a_buffer_that_was_left_out_is_placed_by_the_sequence_numbers() {
    let mut file = plain();
    (0..).zip(file.chunks_mut(SIZE)).for_each(|(n, it)| it[24..32].copy_from_slice(&u64::to_le_bytes(n)));
    let trace = open([&file[..3 * SIZE], &file[4 * SIZE..]].concat());
    assert_eq!(
        (warnings(&trace), trace.gaps().spans()),
        (vec![("missing_buffers", 1)], &[Span::new(600, 1000)][..])
    );
}

#[test]
fn damage_that_may_have_taken_a_processors_only_buffer_puts_all_times_in_doubt() {
    let trace = overwritten(plain(), 5 * SIZE, &[0; SIZE]);
    assert_eq!(trace.gaps().spans(), [trace.span()]);
}

#[test]
fn a_size_that_lies_costs_at_most_its_own_buffer() {
    for file in both() {
        let start = offset_of(&file, 3);
        let size = offset_of(&file, 4) - start;
        for lie in [0, 80, size - 8, size + 1, 2 * SIZE, 1 << 20, u32::MAX as usize] {
            let trace = overwritten(file.clone(), start, &(lie as u32).to_le_bytes());
            assert!(missing(&trace).iter().all(|number| (7..=9).contains(number)), "size {lie}");
            assert_eq!(warnings(&trace).len(), 1, "size {lie}");
        }
    }
}

#[test]
fn a_compressed_buffer_that_swallows_the_next_is_reported() {
    let file = compress_buffers(&plain());
    let (start, end) = (offset_of(&file, 3), offset_of(&file, 5));
    let trace = overwritten(file, start, &((end - start) as u32).to_le_bytes());
    assert_eq!((missing(&trace), warnings(&trace)[0].0), (vec![10, 11, 12], "damaged_bytes"));
    assert_eq!(warnings(&trace).len(), 1);
}

#[test]
fn records_beyond_the_length_in_use_are_reported() {
    for file in both() {
        let filled = offset_of(&file, 3) + 48;
        let trace = overwritten(file, filled, &(72u32 + 136).to_le_bytes());
        assert_eq!((missing(&trace), warnings(&trace)[0].0), (vec![8, 9], "damaged_bytes"));
    }
}

#[test]
fn sizes_of_zero_in_both_first_headers_do_not_loop() {
    let mut file = plain();
    file[..4].fill(0);
    assert!(warnings(&overwritten(file, 72 + 32, &[0; 4])).iter().any(|(kind, _)| *kind == "damaged_bytes"));
}

#[test]
fn a_wrong_buffer_size_in_the_log_header_loses_nothing() {
    for declared in [0u32, 480, 4096] {
        assert_eq!(missing(&overwritten(plain(), 72 + 32, &declared.to_le_bytes())), []);
    }
}

#[test]
fn a_bad_record_costs_the_rest_of_its_buffer_and_cannot_move_the_origin() {
    let second_record = 3 * SIZE + 72 + 136;
    // The zeros begin inside a header that still parses, before its time.
    let trace = overwritten(plain(), second_record + 4, &[0; 200]);
    assert_eq!((missing(&trace), trace.span().end), (vec![8, 9], 1800));
    assert_eq!(
        (warnings(&trace), trace.gaps().spans()),
        (vec![("damaged_bytes", 272)], &[Span::new(700, 1000)][..])
    );
}

#[test]
fn zeros_at_the_end_are_damage_only_if_buffers_are_missing() {
    assert_eq!(warnings(&open([plain(), vec![0; 3 * SIZE]].concat())), []);
    assert_eq!(warnings(&overwritten(plain(), 6 * SIZE, &[0; SIZE])), [("damaged_bytes", SIZE as u64)]);
}

#[test]
fn a_recording_that_was_never_closed_is_read_to_its_end() {
    let trace = overwritten([plain(), vec![0; SIZE]].concat(), END_TIME, &[0; 8]);
    assert_eq!((missing(&trace), warnings(&trace)), (vec![], vec![("never_closed", 1)]));
}

#[test]
fn losses_and_bad_clocks_are_reported() {
    let lossy =
        open(Recording::default().to_bytes(&Session { lost_events: 41, lost_buffers: 2, ..session(512) }));
    assert_eq!((lossy.lost_events(), warnings(&lossy)), (41, vec![("lost_buffers", 2), ("lost_events", 41)]));
    assert_eq!(overwritten(plain(), 3 * SIZE + 52, &[0x22]).gaps().spans(), [Span::new(600, 900)]);
    assert_eq!(warnings(&overwritten(plain(), FREQUENCY, &[0; 8])), [("clock_unknown", 1)]);
    let tick = logged(Logging::of("Tick"));
    let backwards = Recording::default().add(at(5), &tick).add(at(3), &tick).open();
    assert_eq!(backwards.events().times, [0, 300, 500]);
    assert_eq!(warnings(&backwards), [("time_backwards", 1)]);
}

#[test]
fn a_buffer_may_not_expand_without_limit() {
    let trace = overwritten(compress_buffers(&plain()), SIZE + 48, &(60u32 << 20).to_le_bytes());
    assert!(warnings(&trace).contains(&("expansion_limit", 1)));
    assert_eq!(missing(&trace), []);
}

#[test]
fn a_file_that_shrinks_after_loading_gives_a_diagnostic() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, plain()).unwrap();
    let trace = crate::formats::open(file.path(), &LoadOptions::default(), &Progress::default()).unwrap();
    file.as_file().set_len(6 * SIZE as u64).unwrap();
    assert_eq!(
        (missing(&trace), warnings(&trace)),
        ((1..=EVENTS).collect(), vec![("unreadable_payload", 18)])
    );
    assert!(trace.diagnostics().warnings()[0].message.starts_with("the file has changed"));
}

#[test]
fn a_circular_file_that_has_wrapped_lacks_its_start() {
    const MODE: usize = 72 + 32 + 32;
    let mut file = plain();
    file[MODE] = 2;
    assert_eq!(warnings(&open(file.clone())), []);
    // The newest buffer takes the place of the oldest.
    let newest = file.split_off(file.len() - SIZE);
    let trace = overwritten(file, SIZE, &newest);
    assert_eq!((missing(&trace), warnings(&trace)), (vec![1, 2, 3], vec![("circular_wrapped", 1)]));
    assert_eq!(trace.gaps().spans(), [Span::new(0, 400)]);
}
