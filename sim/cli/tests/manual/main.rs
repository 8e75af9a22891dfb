//! Holds the manual to the product.
//!
//! Each page's `sh` blocks are run in order, in a folder that holds the shipped scenarios and their files, with a scripted
//! model at `$MODEL_URL`. A command must exit with 0, unless its comment says `exits N`. A block that begins with a
//! file's name is saved first. A `shell` block needs something that a test lacks, such as a cluster or a real model, so
//! only the arguments of its `prelaunch` commands are checked. Commands of other programs are left to `.ci/`.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

#[path = "../harness/mod.rs"]
mod harness;
mod page;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use harness::{Project, Reply, Server};
use page::{blocks, files, pages, prose, root};
use serde_json::{Value, json};

#[test]
fn the_commands_that_the_manual_shows_work() {
    let (server, pages) = (Server::start(whim), pages());
    let follow = |(path, text): &(PathBuf, String)| {
        let mut reader = Reader::new(&server);
        reader.follow(text).map_err(|fault| format!("{}: {fault}", path.display())).map(|()| reader.ran)
    };
    let results: Vec<_> = thread::scope(|scope| {
        let readers: Vec<_> = pages.iter().map(|page| scope.spawn(|| follow(page))).collect();
        readers.into_iter().map(|reader| reader.join().unwrap()).collect()
    });
    let faults: Vec<_> = results.iter().filter_map(|result| result.clone().err()).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(results.iter().flatten().sum::<usize>() > 40, "the pages' blocks were not found");
}

#[test]
fn every_link_leads_to_a_file_and_to_a_heading_in_it() {
    let anchor = |heading: &str| {
        let kept = heading
            .trim_start_matches('#')
            .trim()
            .chars()
            .filter(|&c| c.is_alphanumeric() || " -_".contains(c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for (path, text) in pages() {
        let (page, text) = (root().join(&path), prose(&text));
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            let has_heading = || {
                let target = prose(&fs::read_to_string(&target).unwrap());
                target.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            if !target.exists() || !heading.is_empty() && !has_heading() {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_index_links_to_every_page_and_the_readme_to_the_index() {
    let read = |path: &str| fs::read_to_string(root().join(path)).unwrap();
    assert!(read("README.md").contains("](docs/README.md"));
    let index = read("docs/README.md");
    for (path, _) in pages().iter().filter(|(path, _)| !path.ends_with("README.md")) {
        let link = format!("]({}", path.strip_prefix("docs").unwrap().display());
        assert!(index.contains(&link), "{}", path.display());
    }
}

/// Someone who follows one page from top to bottom.
struct Reader<'a> {
    project: Project,
    folder: PathBuf,
    server: &'a Server,
    ran: usize,
}

impl<'a> Reader<'a> {
    fn new(server: &'a Server) -> Self {
        let project = Project::new();
        let shipped =
            ["scenarios", "agents/prompts", "agents/profiles", "agents/samples", "contracts/artefacts"];
        for path in shipped.into_iter().flat_map(|folder| files(folder.as_ref())) {
            let contents = String::from_utf8(fs::read(root().join(&path)).unwrap());
            let contents =
                contents.map_or_else(|binary| binary.into_bytes(), |text| aimed_at(server, &text).into());
            project.write(path.to_str().unwrap(), contents);
        }
        Self { folder: project.root().to_owned(), project, server, ran: 0 }
    }

    fn follow(&mut self, page: &str) -> Result<(), String> {
        for block in blocks(page) {
            if let Some(name) = block.file_name() {
                self.project
                    .write(self.folder.join(name).to_str().unwrap(), aimed_at(self.server, &block.text));
            }
            for command in block.commands() {
                match (block.language.as_str(), command.split_once(' ').unwrap_or_default()) {
                    ("sh", ("cd", folder)) => self.folder.push(folder),
                    ("sh", ("prelaunch" | "cp" | "mkdir", _)) => self.run(&command)?,
                    ("sh" | "shell", _) => self.check_arguments(&command)?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Arguments are parsed in order, so `--help` is reached only if all those before it are known.
    fn check_arguments(&self, line: &str) -> Result<(), String> {
        let code = line.split(" # ").next().unwrap();
        let Some(start) = code
            .match_indices("prelaunch ")
            .map(|found| found.0)
            .find(|&at| at == 0 || code[..at].ends_with("-- ") || code[..at].ends_with('\''))
        else {
            return Ok(());
        };
        let quoted = code[..start].ends_with('\'');
        let command = code[start..].split(|c| c == '>' || quoted && c == '\'').next().unwrap();
        self.shell(&format!("{command} --help"), 0)
    }

    fn run(&mut self, command: &str) -> Result<(), String> {
        self.ran += 1;
        let code = command.split_once("# exits ").map_or(0, |(_, code)| code[..1].parse().unwrap());
        self.shell(command, code)
    }

    fn shell(&self, command: &str, code: i32) -> Result<(), String> {
        let binaries = Path::new(env!("CARGO_BIN_EXE_prelaunch")).parent().unwrap();
        let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
        let slurm = [("SLURM_ARRAY_TASK_ID", "1"), ("SLURM_CPUS_PER_TASK", "1")];
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(&self.folder).env("PATH", path).envs(slurm);
        let output = shell.env("MODEL_URL", self.server.url()).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        if output.status.code() == Some(code) {
            Ok(())
        } else {
            Err(format!("{command}\n{}: {said}", output.status))
        }
    }
}

/// So that no slip in a page can reach a real server on this machine.
fn aimed_at(server: &Server, text: &str) -> String {
    text.replace("http://127.0.0.1:11434/v1", &server.url())
}

/// It buys at one poll in five, whatever it is told.
fn whim(request: &Value) -> Reply {
    let buys = request["seed"].as_u64().unwrap().is_multiple_of(5);
    match (buys, request["tools"].is_array()) {
        (true, true) => Reply::buy("OTTER", 10),
        (false, true) => Reply::observe("Nothing moves."),
        (true, false) => Reply::json(json!({"tool": "buy_token", "token": "OTTER", "spend_pct": 10})),
        (false, false) => Reply::json(json!({"tool": "record_observation", "content": "Nothing moves."})),
    }
}
