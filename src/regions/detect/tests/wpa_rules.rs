//! What each feature of WPA's schema detects, and regions on traces that have no GUIDs.

use crate::regions::Mode;
use crate::regions::testing::*;
use crate::trace::testing::TestTrace;
use crate::trace::{Span, Value};

/// The indexes of the values that pass a test of the field `f`.
fn passing(attributes: &str, values: &[Value<'_>]) -> Vec<i64> {
    let mut trace = TestTrace::default();
    (0..).zip(values).for_each(|(time, &value)| _ = trace.instant(time, "a").field("f", value));
    trace.instant(99, "a");
    let start = format!("{}<PayloadIdentifier FieldName='f' {attributes}/>", event("a"));
    let launches = launches(&trace.build(), &load(&region("M", &start, "", "")), Mode::PerInstance);
    launches.iter().flat_map(|launch| &launch.regions).map(|region| region.span.start).collect()
}

fn borrowed(number: u8, attributes: &str) -> String {
    format!("<Region RegionGuid='{{{}}}' {attributes}/>", guid(number))
}

#[test]
fn a_stop_takes_the_earliest_start_and_a_lone_start_is_a_marker_each_time() {
    assert_eq!(found(instants("b a a b b a"), &between("P", "a", "b", "")), ["100: P 1-3, P 2-4"]);
    assert_eq!(found(instants("a b a"), &region("M", &event("a"), "", "")), ["100: M 0-0, M 2-2"]);
}

#[test]
fn a_borrowed_end_is_matched_by_the_fields_of_the_event_behind_it() {
    let mut trace = TestTrace::default();
    for (time, (name, key)) in (0..).zip([("a", 1), ("a", 2), ("z", 2), ("z", 1)]) {
        trace.instant(time, name).field("k", Value::Int(key));
    }
    let by_key = "<Match><Event><Payload FieldName='k'/></Event></Match>";
    let regions =
        with_guid(1, &region("A", &event("a"), "", "")) + &region("B", &borrowed(1, ""), &event("z"), by_key);
    assert_eq!(found(trace, &regions), ["100: A 0-0, B 0-3, A 1-1, B 1-2"]);
}

#[test]
fn a_slice_as_a_stop_names_the_instance_by_its_begin() {
    let mut trace = TestTrace::default();
    trace.instant(0, "a").begin(1, "load").field("url", Value::Text("u")).end(2, "load");
    let naming = "<Naming><PayloadBased NameField='url' InstanceEndpoint='Stop'/></Naming>";
    let regions = region("L", &event("a"), "<Slice Provider='Test' Name='load'/>", naming);
    assert_eq!(found(trace, &regions), ["100: L[u] 0-2"]);
}

#[test]
fn an_event_that_is_both_ends_closes_one_instance_and_opens_the_next() {
    assert_eq!(found(instants("t t t"), &between("P", "t", "t", "")), ["100: P 0-1, P 1-2"]);
}

#[test]
fn name_id_version_and_opcode_are_exact() {
    let mut trace = TestTrace::default();
    trace.begin(0, "Load").with(|kind| (kind.id, kind.version) = (Some(0), Some(1)));
    trace.end(1, "Load").with(|kind| (kind.id, kind.version) = (Some(7), Some(2)));
    let selectors =
        ["Name='Load'", "Name='load'", "Name='Loa'", "Id='0'", "Id='0x7' Version='1'", "Opcode='2'"];
    let marker = |(name, it)| region(name, &format!("<Event Provider='Test' {it}/>"), "", "");
    let regions: String = ["A", "B", "C", "D", "E", "F"].into_iter().zip(selectors).map(marker).collect();
    assert_eq!(found(trace, &regions), ["100: A 0-0, D 0-0, A 1-1, F 1-1"]);
}

#[test]
fn several_events_in_one_end_are_alternatives() {
    let either = region("P", &event("a"), &(event("ok") + &event("failed")), "");
    assert_eq!(found(instants("a ok a failed"), &either), ["100: P 0-1, P 2-3"]);
}

#[test]
fn each_relationship_tests_the_displayed_text() {
    let texts = ["Notes", "notes", "My Notes", ""].map(Value::Text);
    assert_eq!(passing("FieldValue='Notes'", &texts), [0]);
    assert_eq!(passing("FieldValue='' FieldValueRelationship='Equal'", &texts), [3]);
    assert_eq!(passing("FieldValue='Notes' FieldValueRelationship='Contains'", &texts), [0, 2]);
    assert_eq!(passing("FieldValue='Notes' FieldValueRelationship='DoesNotContain'", &texts), [1, 3]);
    assert_eq!(passing("FieldValue='[Nn]otes|My' FieldValueRelationship='RegEx'", &texts), [0, 1]);
}

#[test]
fn numbers_are_equal_however_they_are_written() {
    let values =
        [Value::Hex(0xea6a), Value::UInt(60010), Value::Text("60010"), Value::Labelled(60010, "Boot")];
    assert_eq!(passing("FieldValue='0x0000ea6a'", &values), [0, 1, 3]);
    assert_eq!(passing("FieldValue='60010'", &values), [0, 1, 2, 3]);
    assert_eq!(passing("FieldValue='Boot'", &values), [3]);
}

#[test]
fn thousands_of_definitions_on_one_event_each_get_their_own() {
    let test = |field, value| format!("<PayloadIdentifier FieldName='{field}' FieldValue='{value}'/>");
    let marker =
        |n: u64| region(&format!("R{n}"), &(event("a") + &test("group", n % 2) + &test("n", n)), "", "");
    let mut trace = TestTrace::default();
    for (time, (group, n)) in (0..).zip([(1, 1999), (0, 7), (0, 8)]) {
        trace.instant(time, "a").field("group", Value::UInt(group)).field("n", Value::UInt(n));
    }
    assert_eq!(found(trace, &(0..2000).map(marker).collect::<String>()), ["100: R1999 0-0, R8 2-2"]);
}

#[test]
fn match_on_process_and_thread() {
    let found = |attributes: &str| {
        let mut trace = TestTrace::default();
        let [one, two] = [1, 2].map(|pid| trace.process(pid, "app", None));
        trace.on(one, 10).instant(0, "a").on(two, 20).instant(1, "b");
        trace.on(one, 11).instant(2, "b").on(one, 10).instant(3, "b");
        found(trace, &between("P", "a", "b", &format!("<Match><Event {attributes}/></Match>")))
    };
    assert_eq!(found("PID='false'"), ["2: P 0-1"]);
    assert_eq!(found("PID='true'"), ["1: P 0-2"]);
    assert_eq!(found("TID='true'"), ["1: P 0-3"]);
}

#[test]
fn match_on_activity() {
    let mut trace = TestTrace::default();
    for (time, (name, activity)) in (0..).zip([("a", "x"), ("a", "y"), ("b", "y"), ("b", "x")]) {
        trace.instant(time, name).context("activity_id", Value::Text(activity));
    }
    assert_eq!(
        found(trace, &between("P", "a", "b", "<Match><Event AID='true'/></Match>")),
        ["100: P 0-3, P 1-2"]
    );
}

#[test]
fn match_on_payload_with_a_target_field_and_patterns() {
    let found = |attributes: &str| {
        let mut trace = TestTrace::default();
        trace.instant(0, "a").field("path", Value::Text(r"C:\word.exe"));
        trace.instant(1, "b").field("image", Value::Text("WORD.EXE"));
        trace.instant(2, "b").field("image", Value::Text(r"C:\word.exe"));
        trace.instant(3, "b").field("path", Value::Text(r"C:\word.exe"));
        found(
            trace,
            &between(
                "P",
                "a",
                "b",
                &format!("<Match><Event><Payload FieldName='path' {attributes}/></Event></Match>"),
            ),
        )
    };
    assert_eq!(found(""), ["100: P 0-3"]);
    assert_eq!(found("TargetFieldName='image'"), ["100: P 0-2"]);
    assert_eq!(
        found(r"TargetFieldName='image' FieldValueRegEx='\\(\w+)\.EXE' TargetFieldValueRegEx='^(\w+)\.'"),
        ["100: P 0-1"]
    );
}

#[test]
fn a_duration_reaches_back_or_forward_from_the_other_end() {
    let duration = |name| format!("<Duration Provider='Test' Name='{name}' Duration='ms' Multiplier='10'/>");
    let mut trace = instants("first");
    trace.instant(20, "done").field("ms", Value::UInt(9)).instant(50, "done").field("ms", Value::Float(1.5));
    trace.instant(60, "done").instant(70, "last");
    let regions = [
        region("Back", &duration("done"), &event("done"), ""),
        region("On", &event("done"), &duration("done"), ""),
        region("Other", &event("first"), &duration("done"), ""),
    ];
    assert_eq!(
        found(trace, &regions.concat()),
        ["100: Back 0-20, Other 0-90, On 20-110, Back 35-50, On 50-65"]
    );
}

#[test]
fn ends_borrowed_from_other_regions_fill_the_gap_by_default() {
    let regions = [
        region("Gap", &borrowed(1, ""), &borrowed(2, ""), ""),
        region("All", &borrowed(1, "Endpoint='Start'"), &borrowed(2, "Endpoint='Stop'"), ""),
        with_guid(1, &between("A", "a", "b", "")),
        with_guid(2, &between("B", "c", "d", "")),
    ];
    assert_eq!(found(instants("a b c d"), &regions.concat()), ["100: All 0-3, A 0-1, Gap 1-2, B 2-3"]);
}

#[test]
fn a_region_that_borrows_from_a_launch_region_stays_in_its_process() {
    let mut trace = TestTrace::default();
    let [one, two] = [1, 2].map(|pid| trace.process(pid, "app", None));
    trace.on(one, 1).instant(0, "a").on(two, 2).instant(1, "a").instant(2, "b").on(one, 1).instant(3, "b");
    let marker =
        |number, name| with_guid(number, &launch_region(name, &event(name), "", &["ProcessDependent"]));
    let regions = region("Gap", &borrowed(1, ""), &borrowed(2, ""), "") + &marker(1, "a") + &marker(2, "b");
    assert_eq!(found(trace, &regions), ["1: Gap 0-3, a 0-0, b 3-3", "2: Gap 1-2, a 1-1, b 2-2"]);
}

#[test]
fn a_container_spans_its_children_in_each_process() {
    let mut trace = instants("a b x c d");
    trace.process(7, "other", None);
    trace.instant(8, "c").instant(9, "d");
    let container = region("All", "", "", &(between("A", "a", "b", "") + &between("B", "c", "d", "")));
    assert_eq!(found(trace, &container), ["100: All 0-4, A 0-1, B 3-4", "7: All 8-9, B 8-9"]);
}

#[test]
fn a_child_must_lie_inside_its_parent_also_through_a_container() {
    let nested = between("P", "p", "q", &region("Group", "", "", &between("C", "a", "b", "")));
    assert_eq!(found(instants("a b p a b a q b"), &nested), ["100: P 2-6, Group 3-4, C 3-4"]);
}

#[test]
fn a_child_goes_to_the_earliest_parent_that_match_allows() {
    let found = |parent_match: &str| {
        let mut trace = TestTrace::default();
        trace.instant(0, "p").field("job", Value::Text("x")).instant(1, "p").field("job", Value::Text("y"));
        trace.instant(2, "a").field("of", Value::Text("y")).instant(3, "b").instant(4, "q").instant(5, "q");
        let child = between(
            "C",
            "a",
            "b",
            &format!("<Match>{parent_match}</Match><Naming><PrependParentName/></Naming>"),
        );
        found(
            trace,
            &between("P", "p", "q", &format!("<Naming><PayloadBased NameField='job'/></Naming>{child}")),
        )
    };
    assert_eq!(found(""), ["100: P[x] 0-4, P[y] 1-5, C[x/C] 2-3"]);
    assert_eq!(
        found("<Parent><Payload FieldName='of' TargetFieldName='job'/></Parent>"),
        ["100: P[x] 0-4, P[y] 1-5, C[y/C] 2-3"]
    );
}

#[test]
fn self_nesting_pairs_the_latest_start_and_counts_depth() {
    let set = load(&between("P", "a", "b", "<Match><SelfNest TID='true'/></Match>"));
    let launches = launches(&instants("a a a b b a b b").build(), &set, Mode::PerInstance);
    let nested: Vec<(Span, u32)> = launches[0].regions.iter().map(|it| (it.span, it.depth)).collect();
    assert_eq!(
        nested,
        [(0, 7, 0), (1, 4, 1), (2, 3, 2), (5, 6, 1)].map(|(a, b, depth)| (Span::new(a, b), depth))
    );
}

#[test]
fn each_type_of_filter_keeps_or_drops() {
    let kept = |events: &str, filter_type: &str| {
        let filter = format!("<Filter><Event ProviderId='Test' Name='t' Type='{filter_type}'/></Filter>");
        found(instants(events), &region("M", &event("m"), "", &filter)).concat().replace("100: ", "")
    };
    let types = ["In", "Out", "InPrev", "OutPrev", "InPost", "OutPost"];
    let with_trigger = ["M 0-0, M 2-2, M 4-4", "", "M 0-0", "M 2-2, M 4-4", "M 4-4", "M 0-0, M 2-2"];
    assert_eq!(types.map(|it| kept("m t m t m", it)), with_trigger);
    assert_eq!(types.map(|it| kept("m", it)), ["", "M 0-0", "", "M 0-0", "", "M 0-0"]);
}

#[test]
fn a_fallback_is_dropped_when_the_region_it_stands_in_for_occurs() {
    let filter = format!("<Filter>{}</Filter>", borrowed(1, "Type='Out'"));
    let fallback = region("Group", "", "", &(filter + &between("Fallback", "a", "c", "")));
    let regions = fallback + &with_guid(1, &between("Main", "a", "b", ""));
    assert_eq!(found(instants("a b c"), &regions), ["100: Main 0-1"]);
    assert_eq!(found(instants("a c"), &regions), ["100: Group 0-1, Fallback 0-1"]);
}

#[test]
fn names_come_from_a_payload_or_from_another_region() {
    let named = |naming: &str| {
        let mut trace = TestTrace::default();
        trace.instant(0, "a").field("n", Value::Text("early"));
        trace.instant(1, "b").field("n", Value::Text("late")).field("pid", Value::UInt(100));
        let other = with_guid(1, &between("Cold", "c", "d", ""));
        found(trace, &(between("P", "a", "b", &format!("<Naming>{naming}</Naming>")) + &other)).concat()
    };
    assert_eq!(named("<PayloadBased NameField='n'/>"), "100: P[early] 0-1");
    assert_eq!(named("<PayloadBased NameField='n' InstanceEndpoint='Stop'/>"), "100: P[late] 0-1");
    assert_eq!(named("<PayloadBased NameField='pid' Type='PID'/>"), "100: P[test.exe] 0-1");
    assert_eq!(named("<PayloadBased NameField='none'/>"), "100: P 0-1");
    let by_region =
        format!("<RegionBased RegionGuid='{}' IfRelationTrue='cold' IfRelationFalse='warm'/>", guid(1));
    assert_eq!(named(&by_region), "100: P[warm] 0-1");
}

#[test]
fn process_name_and_process_dependent_work_here_too() {
    let mut trace = TestTrace::default();
    let [notes, mail] =
        [(1, "Notes.exe"), (2, "Mail.exe")].map(|(pid, name)| trace.process(pid, name, Some(1)));
    trace.instant(0, "click").field("app", Value::Text("Contoso.Notes"));
    trace.on(mail, 2).instant(2, "ready").on(notes, 1).instant(3, "ready");
    let own_end = "<Metadata><ProcessDependentEnd>true</ProcessDependentEnd></Metadata>";
    assert_eq!(found(trace, &region("P", &naming_event("click"), &event("ready"), own_end)), ["1: P 0-3"]);
}

#[test]
fn an_instance_that_ends_in_a_process_start_belongs_to_the_new_process() {
    let mut trace = instants("click start");
    let app = trace.process(7, "app.exe", Some(1));
    announce(&mut trace, 1, app);
    assert_eq!(found(trace, &between("P", "click", "start", "")), ["7: P 0-1"]);
}

#[test]
fn a_provider_may_be_one_category_of_a_list() {
    let mut trace = TestTrace::default();
    trace.provider("node,node.bootstrap", None).instant(0, "a").provider("node.async", None).instant(1, "a");
    let marker = |name| region(name, &format!("<Event Provider='{name}'/>"), "", "");
    let regions = ["Node", "node.bootstrap", "node,node.bootstrap", "bootstrap"].map(marker).concat();
    assert_eq!(found(trace, &regions), ["100: Node 0-0, node.bootstrap 0-0, node,node.bootstrap 0-0"]);
}

#[test]
fn a_stop_takes_the_end_of_a_complete_event_or_slice() {
    let slice = "<Slice Provider='Test' Name='Run'/>";
    let trace = || {
        let mut trace = instants("boot");
        trace.complete(2, "Compile", 8).complete(3, "Compile", 1);
        trace.begin(20, "Run").end(25, "Run").begin(30, "Run");
        trace
    };
    assert_eq!(found(trace(), &between("X", "Compile", "Compile", "")), ["100: X 2-10, X 3-4"]);
    assert_eq!(found(trace(), &region("S", slice, slice, "")), ["100: S 20-25"]);
    assert_eq!(found(trace(), &region("Up", &event("boot"), slice, "")), ["100: Up 0-25"]);
    assert_eq!(found(trace(), &launch_region("L", slice, slice, &[])), ["100: L 20-25"]);
}
