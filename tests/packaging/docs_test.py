"""Runs the examples in the README and the manual, and follows their links.

A comment just before a block of shell marks it, and may have clauses between semicolons:

    <!-- test: only submit; prints M9689 is prime; makes out.csv -->

`only` keeps the lines that match a pattern, and `without` drops them. `with a client` starts the user's own first.
The blocks of a page run in order, in one directory with sample inputs.
Every command must succeed, and in a `console` block must print the lines after it.
"""
import os
import re
import unittest

from workplace import BUILD, SOURCE, Workplace, noisy_png, npy_file, points

MARKED = re.compile(r"^<!-- test:?([^\n]*?) -->\n+```(sh|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [SOURCE / "README.md", SOURCE / "CHANGELOG.md", *SOURCE.glob("docs/*/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Links(unittest.TestCase):
    def test_each_leads_to_a_file_and_a_heading(self):
        broken = []
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
                target = page.parent / path if path else page
                if not target.exists() or (anchor and anchor not in anchors(target)):
                    broken.append(f"{page.name}: {path}#{anchor}")
        self.assertEqual(broken, [])

    def test_the_map_names_only_files_that_exist(self):
        paths = re.findall(r"`((?:api|app|client|kernels|tests|xml)/[\w./]+)`",
                           (SOURCE / "docs/developers/map.md").read_text())
        self.assertGreater(len(paths), 20)
        self.assertEqual([path for path in paths if not any(SOURCE.glob(path.rstrip("/") + "*"))], [])


def marked_blocks(page):
    text = page.read_text()
    blocks = MARKED.findall(text)
    assert len(blocks) == text.count("<!-- test"), f"{page} has a mark that is not before a block of shell"
    return blocks


class Pages(Workplace):
    def lay_out_samples(self):
        self.write("work/points.npy", npy_file(points(1000)))
        self.write("work/points.csv", "".join(",".join(map(str, row)) + "\n" for row in points(1000)))
        self.write("work/in_0.png", noisy_png(200))
        for name in "in.png", "frames/a.png", "frames/b.png":
            self.write(f"work/{name}", noisy_png())
        self.environment["PATH"] = f"{BUILD}/bin:{os.environ['PATH']}"

    def run_block(self, mark, language, script):
        clauses = [clause.strip().partition(" ")[::2] for clause in mark.split(";") if clause.strip()]
        for word, value in clauses:
            self.assertIn(word, ("with", "only", "without", "prints", "makes"))
            if word == "with":
                self.call(BUILD / "bin/holdfast", "submit", "--wait", "lucas", 127)
            if word in ("only", "without"):
                script = "\n".join(line for line in script.splitlines()
                                   if bool(re.search(value, line)) == (word == "only"))
        self.assertTrue(script.strip(), f"the mark {mark!r} leaves nothing to run")
        shown = []
        if language == "console":
            shown = [line for line in script.splitlines() if not line.startswith("$ ")]
            script = "\n".join(line[2:] for line in script.splitlines() if line.startswith("$ "))
        printed = self.call("bash", "-e", "-o", "pipefail", "-c", script, cwd="work")
        self.assertEqual([line for line in printed.splitlines() if line in shown][:len(shown)], shown)
        for word, value in clauses:
            if word == "prints":
                self.assertIn(value, printed)
            elif word == "makes":
                self.assertGreater((self.here / "work" / value).stat().st_size, 0)


def test_of(blocks):
    def test(self):
        self.lay_out_samples()
        self.quit_at_the_end(BUILD / "bin/holdfast")
        for block in blocks:
            self.run_block(*block)
    return test


if __name__ == "__main__":
    marked = {f"{page.parent.name}_{page.stem}": blocks for page in PAGES if (blocks := marked_blocks(page))}
    assert marked, "no page has a marked example"
    for stem, found in marked.items():
        setattr(Pages, f"test_{stem.replace('-', '_')}", test_of(found))
    unittest.main()
