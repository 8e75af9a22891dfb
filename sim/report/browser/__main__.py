"""Makes a report of each kind, and checks it in headless Chromium and Firefox.

PRELAUNCH names the binary (default: the debug build), and CHROMIUM and FIREFOX the browsers (default: on PATH).
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from checks import check, save_screenshots
from firefox import firefox_tab
from pointing import pins
from results import Report, make_reports

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def main() -> int:
    parser = argparse.ArgumentParser("browser-test.sh", description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, metavar="REPORT", help="check these files instead")
    parser.add_argument("--screenshots", type=Path, metavar="DIR", help="save desktop, phone and dark screenshots")
    arguments = parser.parse_args()
    for page in arguments.pages:
        if not page.is_file():
            parser.error(f"{page} is not a file")

    chromium, firefox = find("CHROMIUM", BROWSERS), find("FIREFOX", ("firefox", "firefox-esr"))
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright, firefox_tab(firefox) as tab:
        given = [Report(f"{page.resolve().parent.name}-{page.stem}", page.resolve()) for page in arguments.pages]
        reports = given or make_reports(find("PRELAUNCH", ("prelaunch",)), Path(scratch))
        # Chromium cannot start its sandbox as root.
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET, chromium_sandbox=not is_root)
        failed = False
        for report in reports:
            faults = check(browser, report) + [f"in Firefox: {fault}" for fault in pins(tab, report.path.as_uri())]
            print(f"{'FAIL' if faults else 'ok  '} {report.name}", *faults, sep="\n       ", flush=True)
            failed |= bool(faults)
            if arguments.screenshots:
                save_screenshots(browser, report, arguments.screenshots)
    return int(failed)


def find(setting: str, names: tuple[str, ...]) -> Path:
    candidates = (os.environ[setting],) if os.environ.get(setting) else names
    for name in candidates:
        if found := shutil.which(name):
            return Path(found).absolute()
    sys.exit(f"error: cannot find {' or '.join(candidates)}. Build or install it, or set {setting} to its path")


if __name__ == "__main__":
    sys.exit(main())
