//! An earlier release's folder that has lost a file.

use std::fs;

use crate::{REPLAY, stored};

#[test]
fn a_sweeps_tables_are_rebuilt_with_the_columns_that_they_had() {
    let project = stored();
    let table = project.read("sweep/results.csv");
    project.write("sweep/results.csv", table.lines().next().unwrap().to_owned() + "\n");
    fs::remove_file(project.path("sweep/results.parquet")).unwrap();
    project
        .run(&format!("sweep pools.toml {REPLAY} --out sweep"))
        .ok()
        .says("sweep/results.parquet was missing");
    assert_eq!(project.read("sweep/results.csv"), table);
    assert!(project.contents("sweep/results.parquet").ends_with(b"PAR1"));
}

#[test]
fn any_other_file_is_named_and_left_to_the_version_that_made_it() {
    let again = |command: &str| format!("{command} {REPLAY}");
    for (file, line) in [
        ("run/summary.json", again("run market.toml --out run")),
        ("run/events.parquet", again("run market.toml --out run")),
        ("run/prompts/pilot/prompt.md", again("run market.toml --out run")),
        ("comparison/runs/dear/seed-2/summary.json", again("compare fees.toml --out comparison")),
        ("sweep/runs/setting-1/seed-1/replies.jsonl.zst", again("sweep pools.toml --out sweep")),
        (
            "sweep/runs/setting-1/seed-1/replies.jsonl.zst",
            "export sweep --format replies --out r.jsonl".into(),
        ),
        ("probe/samples.jsonl.zst", again("probe market.toml --points 10 --out probe")),
        ("fit/default.toml", "fit probe --out fit".into()),
        ("labels/notes.jsonl", "label run --out labels".into()),
    ] {
        let project = stored();
        let whole = fs::read(project.path(file)).unwrap();
        project.write(file, &whole[..whole.len() / 2]);
        project.run(&line).exits(2).says(file);
        fs::remove_file(project.path(file)).unwrap();
        project.run(&line).exits(2).says(&format!("{file} is missing"));
        assert!(!project.path(file).exists());
    }
}
