use std::process::Command;
use std::time::{Duration, Instant};

use crate::RUN;
use crate::harness::Project;
use crate::programs::{OBSERVE, starts, with_program};

/// At poll 2, while the file `broken` is there, it starts a child, complains, and then does `fault`.
fn failing(fault: &str, more: &str) -> Project {
    let body = format!(
        "if [ $number = 2 ] && [ -e broken ]; then sleep 600 & echo $! >> starts; printf 'Out of \\033[31mluck\\n' >&2; {fault}; else {OBSERVE}; fi"
    );
    let project = with_program(4, &body, more);
    project.write("broken", "");
    project
}

#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "never: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
fn assert_all_ended(project: &Project) {
    // One that nobody has reaped yet is listed, with the state Z.
    let runs = |id: &String| {
        let listed = Command::new("ps").args(["-o", "state=", "-p", id]).output().unwrap().stdout;
        listed.trim_ascii().first().is_some_and(|&state| state != b'Z')
    };
    assert_eq!(starts(project).len(), 2);
    wait_until("the program and its child ended", || !starts(project).iter().any(runs));
}

#[test]
fn each_fault_stops_the_command_loses_no_reply_and_leaves_no_process() {
    std::thread::scope(|scope| {
        for (fault, more, message) in [
            ("exit 7", "", "ended (exit status: 7) before it answered decision 2 of pilot/0"),
            ("exit 0", "", "must go on until its stdin is closed"),
            ("wait", "timeout = '3s'", "gave no reply to decision 2 of pilot/0"),
            ("echo Loading...; wait", "", "a line that is not a JSON object: `Loading...`"),
            (r#"say '"token":"OTTER"'"#, "", "has no `tool`"),
            (r#"echo '{"id":999,"tool":"buy_token"}'"#, "", "no open request"),
            (r#"say '"error":"No key."'"#, "", "could not answer decision 2 of pilot/0: No key."),
        ] {
            scope.spawn(move || {
                let project = failing(fault, more);
                project.run(RUN).exits(3).says(message).says("| Out of \\u{1b}[31mluck");
                assert_all_ended(&project);
                std::fs::remove_file(project.path("broken")).unwrap();
                assert_eq!(project.run(RUN).ok().json()["model_calls"], 2, "{fault}");
            });
        }
    });
}

#[test]
fn a_reply_that_follows_rubbish_is_kept_and_the_command_still_fails() {
    let project = with_program(1, &format!("echo Hello; {OBSERVE}"), "");
    project.run(RUN).exits(3).says("`Hello`");
    project.run(&format!("{RUN} --offline")).ok();
}

#[test]
fn a_signal_ends_a_program_that_hangs() {
    let project = failing("wait", "");
    let running = project.spawn(RUN);
    wait_until("the program hung", || starts(&project).len() == 2);
    running.signal("TERM");
    running.wait().says("Interrupted");
    assert_all_ended(&project);
}

#[test]
fn a_program_that_outlives_its_stdin_is_ended_with_its_children() {
    let project = with_program(1, &format!("sleep 600 & echo $! >> starts; {OBSERVE}; wait"), "");
    project.run(RUN).ok();
    assert_all_ended(&project);
}
