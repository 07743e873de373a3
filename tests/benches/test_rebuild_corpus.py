"""The corpus is rebuilt from repositories at their listed commits."""

import json
import lzma
import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benches/rebuild_corpus.py"
PDF = "---\nname: pdf-tables\ndescription: Extract tables.\n---\nOpen the file.\n"
EVALS = {
    "evals": [{"prompt": "get the totals from report.pdf"}, {"query": "提取表格", "should_trigger": True}],
    "should_not_trigger": ["sign this PDF"],
}


def commit(repo: Path, files: dict[str, str]) -> str:
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text, encoding="utf-8")
    script = "git init -q && git add -A && git -c user.name=A -c user.email=a@localhost commit -qm a"
    environment = {"HOME": str(repo), "PATH": os.environ["PATH"]}
    return subprocess.check_output(
        f"{script} && git rev-parse HEAD", shell=True, cwd=repo, env=environment, text=True
    ).strip()


def rebuild(folder: Path, commits: dict[str, str]) -> subprocess.CompletedProcess[str]:
    (folder / "sources.tsv").write_text("repo\tcommit\n" + "".join(f"{a}\t{b}\n" for a, b in commits.items()))
    options = ["--sources", folder / "sources.tsv", "--base", folder]
    command = [sys.executable, SCRIPT, folder / "corpus", *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def rows(folder: Path, name: str) -> list[dict]:
    content = (folder / "corpus" / name).read_bytes()
    return [
        json.loads(it) for it in (lzma.decompress(content) if name.endswith("xz") else content).splitlines()
    ]


def test_skills_and_queries_come_from_the_listed_commit(tmp_path: Path) -> None:
    repo = tmp_path / "ann/skills"
    listed = commit(repo, {"pdf/SKILL.md": PDF, "pdf/evals/evals.json": json.dumps(EVALS)})
    commit(repo, {"pdf/SKILL.md": "changed", "later/SKILL.md": PDF})
    assert rebuild(tmp_path, {"ann/skills": listed}).returncode == 0

    [skill] = rows(tmp_path, "skills.jsonl.xz")
    assert (skill["name"], skill["folder"], skill["text"]) == ("pdf-tables", "pdf", PDF)
    assert [(it["query"], it["set"], it["relevant"]) for it in rows(tmp_path, "queries.jsonl")] == [
        ("get the totals from report.pdf", "task", [skill["id"]]),
        ("提取表格", "chinese", [skill["id"]]),
    ]
    assert [it["query"] for it in rows(tmp_path, "negatives.jsonl")] == ["sign this PDF"]


def test_broken_files_are_kept_as_skills_and_links_are_not_followed(tmp_path: Path) -> None:
    repo = tmp_path / "ann/one"
    (repo / "linked").mkdir(parents=True)
    (repo / "linked/SKILL.md").symlink_to("../SKILL.md")
    listed = commit(repo, {"SKILL.md": "---\ndescription: Use when: x\n---\n", "evals/evals.json": "{"})
    assert rebuild(tmp_path, {"ann/one": listed}).returncode == 0
    assert [it["name"] for it in rows(tmp_path, "skills.jsonl.xz")] == ["one"]


def test_a_repository_that_is_gone_is_named_and_the_others_are_written(tmp_path: Path) -> None:
    listed = commit(tmp_path / "ann/skills", {"pdf/SKILL.md": PDF})
    done = rebuild(tmp_path, {"bob/gone": listed, "ann/skills": listed})
    assert done.returncode == 1 and "bob/gone" in done.stderr
    assert len(rows(tmp_path, "skills.jsonl.xz")) == 1
