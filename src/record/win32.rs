//! The two things that a CPU recording needs of Windows and ferrisetw lacks: the privilege to sample,
//! and stacks on the kernel's events. Type-checked and linted, but not run on Windows.
#![allow(unsafe_code, reason = "calls into Windows")]

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::{io, ptr};

use uuid::Uuid;
use windows_sys::Win32::Foundation::{ERROR_SUCCESS, LUID, WIN32_ERROR};
use windows_sys::Win32::Security::{
    AdjustTokenPrivileges, LUID_AND_ATTRIBUTES, LookupPrivilegeValueW, SE_PRIVILEGE_ENABLED,
    SE_SYSTEM_PROFILE_NAME, TOKEN_ADJUST_PRIVILEGES, TOKEN_PRIVILEGES,
};
use windows_sys::Win32::System::Diagnostics::Etw::{
    CLASSIC_EVENT_ID, CONTROLTRACE_HANDLE, ControlTraceW, EVENT_TRACE_CONTROL_QUERY, EVENT_TRACE_PROPERTIES,
    TraceSetInformation, TraceStackTracingInfo,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};
use windows_sys::core::{BOOL, GUID};

/// ETW's limit on the name of a session, and on that of its file.
const MAX_NAME_UNITS: usize = 1024;

/// An administrator has SeSystemProfilePrivilege, but switched off. For anyone else this does nothing.
pub(super) fn enable_sampling_privilege() -> io::Result<()> {
    let (mut luid, mut token) = (LUID::default(), ptr::null_mut());
    // SAFETY: the name is a constant that ends in a zero, and both results go to live variables. Once
    // `OpenProcessToken` has succeeded, the handle is open and nobody else's.
    let token = unsafe {
        succeeded(LookupPrivilegeValueW(ptr::null(), SE_SYSTEM_PROFILE_NAME, &raw mut luid))?;
        succeeded(OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &raw mut token))?;
        OwnedHandle::from_raw_handle(token)
    };
    let enabled = LUID_AND_ATTRIBUTES { Luid: luid, Attributes: SE_PRIVILEGE_ENABLED };
    let wanted = TOKEN_PRIVILEGES { PrivilegeCount: 1, Privileges: [enabled] };
    // SAFETY: `wanted` holds as many privileges as it says, and the previous state is not asked for.
    succeeded(unsafe {
        AdjustTokenPrivileges(
            token.as_raw_handle(),
            0,
            &raw const wanted,
            0,
            ptr::null_mut(),
            ptr::null_mut(),
        )
    })
}

/// Makes a running kernel session log a stack for each event of these classes and opcodes.
pub(super) fn enable_stacks(session: &str, events: &[(Uuid, u8)]) -> io::Result<()> {
    let id = |&(class, opcode): &(Uuid, u8)| CLASSIC_EVENT_ID {
        EventGuid: GUID::from_u128(class.as_u128()),
        Type: opcode,
        Reserved: [0; 7],
    };
    let (session, ids) = (handle_of(session)?, events.iter().map(id).collect::<Vec<_>>());
    let bytes = size_of_val(ids.as_slice()) as u32;
    // SAFETY: `ids` is `bytes` long, and is only read during the call.
    check(unsafe { TraceSetInformation(session, TraceStackTracingInfo, ids.as_ptr().cast(), bytes) })
}

/// ferrisetw keeps the session's handle to itself, but a query by name returns it.
fn handle_of(session: &str) -> io::Result<CONTROLTRACE_HANDLE> {
    #[repr(C)]
    struct Query {
        properties: EVENT_TRACE_PROPERTIES,
        session_name: [u16; MAX_NAME_UNITS],
        file_name: [u16; MAX_NAME_UNITS],
    }
    let mut properties = EVENT_TRACE_PROPERTIES {
        LoggerNameOffset: std::mem::offset_of!(Query, session_name) as u32,
        LogFileNameOffset: std::mem::offset_of!(Query, file_name) as u32,
        ..Default::default()
    };
    properties.Wnode.BufferSize = size_of::<Query>() as u32;
    let mut query = Query { properties, session_name: [0; MAX_NAME_UNITS], file_name: [0; MAX_NAME_UNITS] };
    let name: Vec<u16> = session.encode_utf16().chain([0]).collect();
    // SAFETY: the name ends in a zero, and the pointer covers all of `query`, whose size it states.
    // Every member of the union is plain numbers.
    unsafe {
        let by_name = CONTROLTRACE_HANDLE::default();
        check(ControlTraceW(by_name, name.as_ptr(), (&raw mut query).cast(), EVENT_TRACE_CONTROL_QUERY))?;
        Ok(CONTROLTRACE_HANDLE { Value: query.properties.Wnode.Anonymous1.HistoricalContext })
    }
}

fn succeeded(result: BOOL) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn check(code: WIN32_ERROR) -> io::Result<()> {
    if code == ERROR_SUCCESS { Ok(()) } else { Err(io::Error::from_raw_os_error(code.cast_signed())) }
}
