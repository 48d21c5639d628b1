//! Who writes the demo's events. Those named `Example` are invented.

use super::etl::Provider;

pub(super) const KERNEL_PROCESS: Provider =
    Provider::new("Microsoft-Windows-Kernel-Process", 0x22fb2cd6_0e7b_422b_a0c7_2fad1fd0e716);
pub(super) const XAML: Provider =
    Provider::new("Microsoft-Windows-XAML", 0x531a35ab_63ce_4bcf_aa98_f88c7a89e455);
pub(super) const LIFE_CYCLE: Provider =
    Provider::new("Microsoft.Windows.AppLifeCycle", 0xef00584a_2655_462c_bc24_e7de630e7fbf);
pub(super) const LIFE_CYCLE_UI: Provider =
    Provider::new("Microsoft.Windows.AppLifeCycle.UI", 0xee97cdc4_b095_5c70_6e37_a541eb74c2b5);
pub(super) const SHELL_EXECUTE: Provider =
    Provider::new("Microsoft.Windows.ShellExecute", 0x382b5e24_181e_417f_a8d6_2155f749e724);
pub(super) const DESKTOP_APPX: Provider =
    Provider::new("Microsoft.Windows.ApplicationModel.DesktopAppx", 0x5526aed1_f6e5_5896_cbf0_27d9f59b6be7);
pub(super) const CORE_APPLICATION: Provider =
    Provider::new("Microsoft.Windows.CoreApplication", 0xa9da4dcc_e78e_5ce7_4078_411a9928f082);
pub(super) const CODE_INTEGRITY: Provider =
    Provider::new("Microsoft-Windows-CodeIntegrity", 0x4ee76bd8_3cf4_44a0_a0ac_3937643e37a3);
pub(super) const ANTIMALWARE: Provider =
    Provider::new("Microsoft-Antimalware-AMFilter", 0xcfeb0608_330e_4410_b00d_56d8da9986e6);
pub(super) const COM: Provider =
    Provider::new("CombaseTraceLoggingProvider", 0x1aff6089_e863_4d36_bdfd_3581f07440be);
pub(super) const DOTNET_RUNDOWN: Provider =
    Provider::new("Microsoft-Windows-DotNETRuntimeRundown", 0xa669021c_c450_4609_a035_5af59af4df18);

pub(super) const APP: Provider = Provider::new("Example.App", 0x6d1c0a52_93b7_4e0f_8a41_c25e7f30b901);
pub(super) const COMPOSITOR: Provider =
    Provider::new("Example.Compositor", 0xb84f27e9_1c60_4d35_9f72_0ad3c6815e02);
pub(super) const INDEXER: Provider = Provider::new("Example.Indexer", 0x3e95d7c4_68fa_4b12_b0d9_74e1a82f6c03);
pub(super) const SYNC: Provider = Provider::new("Example.CloudSync", 0x90a7b31d_f24e_4786_a5c3_e86b190d4704);
pub(super) const UPDATER: Provider = Provider::new("Example.Updater", 0x52c8e6f0_0b39_49ad_87e4_3f9d5ca27b05);

pub(super) const ERROR: u8 = 2;
pub(super) const WARNING: u8 = 3;
pub(super) const INFORMATIONAL: u8 = 4;
pub(super) const VERBOSE: u8 = 5;

pub(super) const INFO: u8 = 0;
pub(super) const START: u8 = 1;
pub(super) const STOP: u8 = 2;
