//! The colours that an event's `cname` may name.

use crate::support::color::Rgb;

pub(super) fn named(name: &[u8]) -> Option<Rgb> {
    Some(Rgb::from_hex(match name {
        b"good" => 0x007d00,
        b"bad" => 0xb47d00,
        b"terrible" => 0xb40000,
        b"black" => 0x000000,
        b"grey" => 0xdddddd,
        b"white" => 0xffffff,
        b"yellow" => 0xffff00,
        b"olive" => 0x646400,
        b"generic_work" => 0x7d7d7d,
        b"thread_state_running" => 0x7ec894,
        b"thread_state_runnable" => 0x85a0d2,
        b"thread_state_sleeping" => 0xf0f0f0,
        b"thread_state_uninterruptible" => 0xb67d8f,
        b"thread_state_iowait" => 0xff8c00,
        b"thread_state_unknown" => 0xc79b7d,
        b"rail_response" => 0x4387fd,
        b"rail_animation" => 0xf44a3f,
        b"rail_idle" => 0xee8e00,
        b"rail_load" => 0x0da861,
        b"startup" => 0xe6e600,
        b"vsync_highlight_color" => 0x0000ff,
        b"background_memory_dump" => 0x00b4b4,
        b"light_memory_dump" => 0x0000b4,
        b"detailed_memory_dump" => 0xb400b4,
        b"heap_dump_stack_frame" => 0x808080,
        b"heap_dump_object_type" => 0x0000ff,
        b"heap_dump_child_node_arrow" => 0xcc6600,
        b"cq_build_running" => 0xffff77,
        b"cq_build_passed" => 0x99ee66,
        b"cq_build_failed" => 0xee8888,
        b"cq_build_abandoned" => 0xbbbbbb,
        // Chromium's viewer has the slip, so writers do too.
        b"cq_build_attempt_runnig" | b"cq_build_attempt_running" => 0xdede4b,
        b"cq_build_attempt_passed" => 0x67da23,
        b"cq_build_attempt_failed" => 0xc55151,
        _ => return None,
    }))
}
