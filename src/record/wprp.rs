//! A plan as a profile for Windows Performance Recorder.
//!
//! The text is ASCII and declares no encoding, so it means the same after Windows PowerShell's `>`
//! has turned it into UTF-16.

use super::known::{self, KernelEvents};
use super::plan::{Plan, Provider, ProviderIdentity};
use crate::support::text::printable;

pub(crate) fn profile(plan: &Plan) -> String {
    let keywords = plan.kernel.iter().flat_map(|&events| system_keywords(events));
    let keywords: String = keywords.map(|name| format!("        <Keyword Value=\"{name}\"/>\n")).collect();
    let stacks = plan.stacks().flat_map(system_keywords);
    let mut stacks: String = stacks.map(|name| format!("        <Stack Value=\"{name}\"/>\n")).collect();
    if !stacks.is_empty() {
        stacks = format!("      <Stacks>\n{stacks}      </Stacks>\n");
    }
    let numbered = || (1..).zip(plan.providers());
    let providers: String = numbered().map(|(number, provider)| event_provider(number, provider)).collect();
    let ids: String = numbered()
        .map(|(number, _)| format!("            <EventProviderId Value=\"P{number}\"/>\n"))
        .collect();
    let kernel_buffers = if plan.kernel.contains(&KernelEvents::ContextSwitches) { 256 } else { 32 };
    format!(
        r#"<?xml version="1.0"?>
<!--
  Written by tracewalk. In an elevated prompt:
    wpr -start launch.wprp!Launch -filemode
    (start the app)
    wpr -stop launch.etl -skipPdbGen
-->
<WindowsPerformanceRecorder Version="1.0">
  <Profiles>
    <SystemCollector Id="KernelCollector" Name="NT Kernel Logger">
      <BufferSize Value="1024"/>
      <Buffers Value="{kernel_buffers}"/>
    </SystemCollector>
    <EventCollector Id="LaunchCollector" Name="Launch">
      <BufferSize Value="1024"/>
      <Buffers Value="64"/>
    </EventCollector>
    <SystemProvider Id="Kernel">
      <Keywords>
{keywords}      </Keywords>
{stacks}    </SystemProvider>
{providers}    <Profile Id="Launch.Verbose.File" Name="Launch" Description="App launch" DetailLevel="Verbose" LoggingMode="File">
      <Collectors>
        <SystemCollectorId Value="KernelCollector">
          <SystemProviderId Value="Kernel"/>
        </SystemCollectorId>
        <EventCollectorId Value="LaunchCollector">
          <EventProviders>
{ids}          </EventProviders>
        </EventCollectorId>
      </Collectors>
    </Profile>
    <Profile Id="Launch.Verbose.Memory" Name="Launch" Description="App launch" DetailLevel="Verbose" LoggingMode="Memory" Base="Launch.Verbose.File"/>
  </Profiles>
</WindowsPerformanceRecorder>
"#
    )
}

fn system_keywords(events: KernelEvents) -> &'static [&'static str] {
    match events {
        KernelEvents::ProcessesAndThreads => &["ProcessThread"],
        KernelEvents::Images => &["Loader"],
        KernelEvents::ContextSwitches => &["CSwitch"],
        KernelEvents::ReadyThreads => &["ReadyThread"],
        KernelEvents::Samples => &["SampledProfile"],
        KernelEvents::DiskIo => &["DiskIO"],
        KernelEvents::FileIo => &["FileIO", "FileIOInit"],
        KernelEvents::HardFaults => &["HardFaults"],
        KernelEvents::Network => &["NetworkTrace"],
        KernelEvents::Registry => &["Registry"],
    }
}

/// Nothing from a regions file goes into the comment or the id, where it could not be escaped.
fn event_provider(number: usize, provider: &Provider) -> String {
    let (name, comment) = match &provider.address {
        ProviderIdentity::Guid(guid) => {
            let known = known::NAMES.iter().find(|(_, known)| known == guid);
            (guid.to_string(), known.map_or("Known only by its GUID", |(name, _)| name))
        }
        ProviderIdentity::Registered(name) => {
            (escaped(name), "Unverified: taken to be a registered provider")
        }
        ProviderIdentity::Hashed(name) => {
            (format!("*{}", escaped(name)), "Unverified: its GUID is taken to be the hash of its name")
        }
    };
    let detail = provider.detail();
    let ending = detail.keywords.map_or_else(
        || "/>".to_owned(),
        |mask| format!(">\n      <Keywords><Keyword Value=\"{mask:#x}\"/></Keywords>\n    </EventProvider>"),
    );
    // Drivers can log only to non-paged memory, and a GUID does not tell whether it is a driver's.
    format!(
        "    <!-- {comment} -->\n    \
         <EventProvider Id=\"P{number}\" Name=\"{name}\" Level=\"{}\" NonPagedMemory=\"true\"{ending}\n",
        detail.level
    )
}

fn escaped(name: &str) -> String {
    let as_ascii = |c: char| match c {
        ' '..='~' => c.to_string(),
        // XML has no way to write these two.
        '\u{fffe}' | '\u{ffff}' => c.escape_unicode().to_string(),
        _ => format!("&#{};", u32::from(c)),
    };
    quick_xml::escape::escape(printable(name)).chars().map(as_ascii).collect()
}
