//! Prints the regions of a launch, and the XAML files that took long to parse.
//!
//! ```sh
//! cargo run -- demo -o demo.etl && cargo run --example launch_report -- demo.etl
//! ```

use tracewalk::{RegionSet, Trace};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let trace = Trace::open(std::env::args_os().nth(1).ok_or("usage: launch_report TRACE")?)?;
    let launches = trace.detect(&RegionSet::built_in())?;
    let launch = launches.likeliest().ok_or("the trace has no launch")?;

    println!("{}", launch.process());
    for region in launch.regions().filter(|region| !region.is_marker()) {
        println!("{:>10.1?}  {}", region.duration(), region.name());
    }

    println!("Parsed for more than 5 ms:");
    for event in launch.query("Region Equals XAML And EventName Equals ParseXaml And Duration > 5ms")? {
        if let Some(uri) = event.fields().get("URI") {
            println!("{:>10.1?}  {}", event.time(), uri.to_string().escape_debug());
        }
    }

    for warning in trace.warnings() {
        eprintln!("warning: {warning}");
    }
    Ok(())
}
