//! Headers, cores, description files and damage.

use std::fs;

use super::super::description::Descriptions;
use super::*;
use crate::formats::open_all;
use crate::support::fuzz::fuzz;
use crate::support::progress::Progress;
use crate::trace::testing::exercise;

const HEADER: &str = ";\n; Version     SEGGER SystemViewer V3.60\n; Author      Espressif Inc\n";
const DESCRIPTION: &str = "# Calls\nOption ReversePriority\n\
    40 Take  lock=%I label=%s mode=%Mode | Returns %Status # waits\n\
    41 Poke  %d\n\
    NamedType Mode 0=shared 1=\"one at a time\"\nNamedType Status 0=OK\n";

fn cores() -> [Vec<u8>; 2] {
    let first = Writer::with_tasks().put(TASK_START_EXEC, &[SENSOR]).at(4).put(ISR_ENTER, &[15]);
    let first = first.at(6).put(ISR_EXIT, &[]).at(8).put(IDLE, &[]);
    let second = Writer::with_tasks().at(5).put(ISR_ENTER, &[15]).at(9).put(TASK_START_READY, &[SENSOR]);
    [first.bytes, second.at(10).put(TASK_START_EXEC, &[SENSOR]).bytes]
}

fn two_cores_in_one_file() -> Vec<u8> {
    let [first, second] = cores();
    [format!("{HEADER}; Offset Core0 0\n; Offset Core1 {}\n;\n", first.len()).into(), first, second].concat()
}

fn open_files(files: &[(&str, &[u8])], traces: usize) -> Trace {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let paths: Vec<_> = files.iter().take(traces).map(|(name, _)| folder.path().join(name)).collect();
    open_all(&paths, &LoadOptions::default(), &Progress::default()).unwrap()
}

#[test]
fn two_cores_share_tasks_and_not_interrupts_in_one_file_or_two() {
    let [first, second] = cores().map(|core| [HEADER.as_bytes(), &core].concat());
    for trace in [open(two_cores_in_one_file()), open_files(&[("0.svdat", &first), ("1.svdat", &second)], 2)]
    {
        let sensor =
            "0 running on 0, 4 ready, 6 running on 0, 8 waiting, 9 woken by SysTick, 10 running on 1";
        assert_eq!((states(&trace, "sensor").as_str(), warnings(&trace)), (sensor, vec![]));
        assert_eq!(
            states(&trace, "SysTick"),
            "4 running on 0, 6 next interrupt | 5 running on 1, 10 next interrupt"
        );
    }
}

#[test]
fn two_recordings_are_not_taken_for_two_cores() {
    let first = Writer::with_tasks().bytes;
    let mut second = first.clone();
    second[11] ^= 1;
    assert_eq!(open_files(&[("a.svdat", &first), ("b.svdat", &second)], 2).parts().len(), 2);
}

#[test]
fn old_esp_idf_files_have_the_core_in_the_id() {
    let mut writer = Writer::with_tasks().put(TASK_START_EXEC, &[LOGGER]);
    writer.bytes.extend([TASK_START_EXEC as u8 | 0x40, SENSOR as u8, 3, 0x80, 0x04 | 0x40, 1, 9, 2]);
    let trace = open([format!("{HEADER}; ESP_Extension\n;\n").into(), writer.bytes].concat());
    assert_eq!(
        (states(&trace, "logger"), states(&trace, "sensor")),
        ("0 running on 0".into(), "3 running on 1".into())
    );
    assert_eq!(payloads(&trace, "Event 512"), ["values=[9]"]);
}

fn calls() -> Writer {
    let writer =
        Writer::with_tasks().text(NAME_RESOURCE, &[0x50], "bus", &[]).put(TASK_START_EXEC, &[SENSOR]);
    let writer = writer.at(1).text(40, &[0x50], "spi", &[1]).at(2).put(TASK_STOP_READY, &[SENSOR, 0]);
    let writer = writer.at(5).put(TASK_START_EXEC, &[SENSOR]).at(6).put(END_CALL, &[40, 0]);
    writer
        .put(41, &[u32::MAX, 7])
        .put(41, &[])
        .text(MODULE_DESC, &[0, 512], "M=Net, 1 Send len=%u", &[])
        .put(513, &[60])
}

#[test]
fn a_description_file_names_calls_their_values_and_what_a_task_waits_for() {
    let with_bom = format!("\u{feff}{}", DESCRIPTION.replace('\n', "\r\n"));
    for description in [DESCRIPTION, &with_bom] {
        let trace =
            open_files(&[("a.SVDat", &calls().bytes), ("SYSVIEW_FreeRTOS.txt", description.as_bytes())], 1);
        assert_eq!(payloads(&trace, "Take"), ["lock=bus, label=spi, mode=1 (one at a time)"]);
        assert_eq!(payloads(&trace, "EndCall"), ["call=Take, result=0 (OK)"]);
        assert_eq!(payloads(&trace, "Poke"), ["value1=-1, values=[7]", ""]);
        assert_eq!(payloads(&trace, "Send"), ["len=60"]);
        assert_eq!((slices(&trace), warnings(&trace)), (vec!["Take 1..6 on sensor".to_owned()], vec![]));
        assert_eq!(states(&trace, "sensor"), "0 running on 0, 2 Take bus, 5 running on 0");
    }
}

#[test]
fn without_a_description_calls_have_numbers_and_a_warning_names_the_file() {
    let trace = calls().open();
    assert_eq!(slices(&trace), ["Event 40 1..6 on sensor"]);
    assert_eq!(warnings(&trace), [("undecoded_events", 2)]);
    assert!(trace.diagnostics().warnings()[0].message.contains("SYSVIEW_FreeRTOS.txt"));
    assert_eq!(super::super::description::file_name("/../x"), "SYSVIEW__.._x.txt");
}

#[test]
fn a_cut_keeps_the_packets_before_it() {
    let whole = sample();
    let trace = open(whole[..whole.len() - 1].to_vec());
    assert_eq!((trace.len(), warnings(&trace)), (14, vec![("cut_short", 1)]));
    let mut file = two_cores_in_one_file();
    file.truncate(file.len() - cores()[1].len() - 2);
    assert_eq!(warnings(&open(file)), [("cut_short", 1)]);
}

#[test]
fn a_post_mortem_dump_is_read_from_its_first_sync_and_after_damage_from_the_next() {
    let trace = open([&sample()[20..], &sample(), &[0xff; 9], &sample()].concat());
    assert_eq!(
        (trace.len(), warnings(&trace)),
        (30, vec![("damaged_bytes", sample().len() as u64 - 20 + 9)])
    );
    let without_sync = [HEADER.as_bytes(), &[0], &sample()[20..]].concat();
    assert!(open_bytes(without_sync, &LoadOptions::default()).err().unwrap().to_string().contains("no sync"));
}

#[test]
fn fuzz_systemview() {
    let samples = [sample(), annotated().bytes, calls().bytes, two_cores_in_one_file()];
    fuzz("systemview", &samples, &["; ESP_Extension\n", "; Offset Core2 9\n", "%5.2f", ",I#1="], |bytes| {
        if let Ok(trace) = open_bytes(bytes.to_vec(), &LoadOptions::default()) {
            exercise(&trace);
        }
    });
}

#[test]
fn fuzz_systemview_descriptions() {
    fuzz("systemview-descriptions", &[DESCRIPTION], &["%", "|", "NamedType ", "=", "\"", "0x"], |bytes| {
        let (text, mut descriptions) = (String::from_utf8_lossy(bytes), Descriptions::default());
        assert!(descriptions.add(text.lines(), u32::MAX) >= descriptions.events.len());
    });
}
