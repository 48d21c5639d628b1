//! `profile`, `record`, `completions` and `man`, through the real program.
#![cfg(test)]

mod support;

use std::collections::BTreeMap;
use std::process::Output;

use quick_xml::XmlVersion;
use quick_xml::events::Event;
use support::Sandbox;

const KERNEL_PROCESS: &str = "22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716";
const DOT_NET: &str = "e13c0d23-ccbc-4e12-931b-d9cc2eee27e4";

fn tracewalk(arguments: &[&str]) -> Output {
    Sandbox::new().command("").args(arguments).output().unwrap()
}

fn printed(arguments: &[&str]) -> String {
    let output = tracewalk(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The keywords of the system provider, under "", and of each event provider, by name.
fn enabled(profile: &str) -> BTreeMap<String, Vec<String>> {
    let mut reader = quick_xml::Reader::from_str(profile);
    reader.config_mut().check_comments = true;
    let (mut enabled, mut provider) = (BTreeMap::from([(String::new(), Vec::new())]), String::new());
    let (mut defined, mut used) = (Vec::new(), Vec::new());
    loop {
        let element = match reader.read_event().unwrap() {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => break,
            _ => continue,
        };
        let value = |name: &str| {
            let attribute = element.try_get_attribute(name).unwrap().unwrap();
            attribute.normalized_value(XmlVersion::Implicit1_0).unwrap().into_owned()
        };
        match element.name().into_inner() {
            "EventProvider" => {
                provider = value("Name");
                defined.push(value("Id"));
                assert!(enabled.insert(provider.clone(), Vec::new()).is_none(), "{provider} twice");
            }
            "Keyword" => enabled.get_mut(&provider).unwrap().push(value("Value")),
            "EventProviderId" => used.push(value("Value")),
            _ => {}
        }
    }
    assert_eq!(defined, used);
    enabled
}

/// The profile and the warnings for one region with this content.
fn profile_for(region: &str) -> (String, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let regions = format!(
        "<InstrumentationManifest><Instrumentation><Regions><RegionRoot Name='Root'>\
         <Region Name='One'>{region}</Region></RegionRoot></Regions></Instrumentation></InstrumentationManifest>"
    );
    std::fs::write(&file, regions).unwrap();
    let output = tracewalk(&["profile", "--regions", file.path().to_str().unwrap()]);
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{warnings}");
    (String::from_utf8(output.stdout).unwrap(), warnings)
}

fn starting_with(provider: &str, special: &str) -> String {
    format!(
        "<Start><Event Provider='{provider}' Id='1'/></Start>\
         <Metadata><SpecialProviders>{special}</SpecialProviders></Metadata>"
    )
}

#[test]
fn the_built_in_profile_has_every_guid_of_the_built_in_regions_and_one_guess() {
    let enabled = enabled(&printed(&["profile"]));
    let files =
        [include_str!("../regions/XamlAppLaunch.regions.xml"), include_str!("../regions/DotNet.regions.xml")];
    for rest in files.concat().split("Provider=\"{").skip(1) {
        assert!(enabled.contains_key(&rest[..36]), "{}", &rest[..36]);
    }
    let guesses: Vec<_> =
        enabled.keys().skip(1).filter(|name| uuid::Uuid::try_parse(name).is_err()).collect();
    assert_eq!(guesses, ["*Microsoft.Windows.AppxCreateProcessExtensions"]);
    assert_eq!(enabled[""], ["ProcessThread", "Loader"]);
    assert_eq!([&enabled[KERNEL_PROCESS][..], &enabled[DOT_NET][..]], [["0x10"], ["0x8009"]]);
}

#[test]
fn cpu_adds_only_kernel_events() {
    let mut expected = enabled(&printed(&["profile"]));
    expected.get_mut("").unwrap().extend(["CSwitch", "ReadyThread", "SampledProfile"].map(String::from));
    assert_eq!(enabled(&printed(&["profile", "--cpu"])), expected);
}

#[test]
fn a_file_gets_exactly_its_own_providers() {
    let special = "microsoft-windows-xaml; Microsoft-Windows-Win32k; Contoso.App; CONTOSO.APP; \
                   {00000000-0000-0000-0000-0000000000AB}";
    let (profile, warnings) = profile_for(&starting_with("contoso.app", special));
    let expected = [
        "",
        "*Contoso.App",
        "00000000-0000-0000-0000-0000000000ab",
        KERNEL_PROCESS,
        "531a35ab-63ce-4bcf-aa98-f88c7a89e455",
        "Microsoft-Windows-Win32k",
    ];
    assert_eq!(enabled(&profile).into_keys().collect::<Vec<_>>(), expected);
    assert_eq!(profile.matches("Unverified").count(), 2);
    assert!(warnings.contains("no GUID is known for contoso.app, microsoft-windows-win32k;"), "{warnings}");
}

#[test]
fn a_noisy_provider_is_widened_for_a_users_region() {
    let enabled = enabled(&profile_for(&starting_with(KERNEL_PROCESS, "Microsoft-Windows-DotNETRuntime")).0);
    assert_eq!([&enabled[KERNEL_PROCESS][..], &enabled[DOT_NET][..]], [["0x70"], ["0x8009"]]);
}

#[test]
fn a_kernel_class_becomes_a_system_keyword() {
    let enabled = enabled(&profile_for(&starting_with("ae53722e-c863-11d2-8659-00c04fa321a1", "")).0);
    assert_eq!(enabled.keys().collect::<Vec<_>>(), ["", KERNEL_PROCESS]);
    assert_eq!(enabled[""], ["ProcessThread", "Loader", "Registry"]);
}

#[test]
fn the_kernel_by_name_gets_the_keyword_of_each_event() {
    let region = |start: &str, stop: &str| {
        let event = |name| format!("<Event Provider='Windows Kernel' Name='{name}'/>");
        profile_for(&format!("<Start>{}</Start><Stop>{}</Stop>", event(start), event(stop)))
    };
    let (profile, warnings) = region("DiskIo/Read", "PageFault/HardFault");
    assert_eq!(enabled(&profile).keys().collect::<Vec<_>>(), ["", KERNEL_PROCESS]);
    assert_eq!(enabled(&profile)[""], ["ProcessThread", "Loader", "DiskIO", "HardFaults"]);
    assert_eq!(warnings, "");
    let (profile, warnings) = region("Thread/CSwitch", "Read");
    assert_eq!(enabled(&profile)[""], ["ProcessThread", "Loader", "CSwitch"]);
    assert!(warnings.contains("begins with its class"), "{warnings}");
}

#[test]
fn only_cpu_records_stacks() {
    let stacks = |profile: String| -> Vec<String> {
        profile
            .split("<Stack Value=\"")
            .skip(1)
            .map(|rest| rest.split('"').next().unwrap().to_owned())
            .collect()
    };
    assert_eq!(stacks(printed(&["profile", "--cpu"])), ["CSwitch", "ReadyThread", "SampledProfile"]);
    assert!(!printed(&["profile"]).contains("<Stack"));
}

#[test]
fn names_stay_text() {
    let (profile, _) = profile_for(&starting_with(DOT_NET, "<![CDATA[a\"/><b c='--> & 起動\u{1b}]]>"));
    assert!(profile.is_ascii());
    assert!(enabled(&profile).contains_key("*a\"/><b c='--> & 起動\\x1b"), "{profile}");
}

#[test]
fn record_refuses_wrong_usage_on_any_os() {
    for wrong in [["--runs", "3"], ["--runs", "0"], ["--duration", "5"], ["--duration", "0s"]] {
        let output = tracewalk(&[&["record", "-o", "unused.etl"], &wrong[..]].concat());
        assert_eq!(output.status.code(), Some(2), "{wrong:?}");
    }
}

#[cfg(not(windows))]
#[test]
fn record_says_how_to_capture_instead() {
    let folder = tempfile::tempdir().unwrap();
    let output = tracewalk(&["record", "-o", folder.path().join("a.etl").to_str().unwrap(), "--", "app"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("tracewalk profile > launch.wprp"));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
}

fn commands() -> Vec<String> {
    let help = printed(&["--help"]);
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<String> = names.filter(|name| !["", "help"].contains(name)).map(str::to_owned).collect();
    assert!(names.len() > 10, "{names:?}");
    names
}

#[test]
fn the_man_page_has_every_command_with_its_options_and_examples() {
    let page = printed(&["man"]).replace("\\-", "-");
    assert_eq!(page.matches("\n.TH ").count(), 1);
    for command in commands() {
        let (_, rest) = page.split_once(&format!(".SS \"tracewalk {command}\"")).expect(&command);
        let section = rest.split("\n.S").next().unwrap();
        assert!(section.contains("Example"), "{command} has no example");
        let help = printed(&[&command, "--help"]);
        let own = help.split("Common options:").next().unwrap().split_whitespace();
        for option in own.filter(|word| word.starts_with("--") && *word != "--help") {
            assert!(section.contains(option), "{command} {option}");
        }
    }
}

#[test]
fn completions_know_every_command() {
    let commands = commands();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = printed(&["completions", shell]);
        assert!(commands.iter().all(|command| script.contains(command)), "{shell}");
    }
}
