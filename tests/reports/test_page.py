import re

from retigrade import Finding, Screening
from retigrade.reports.page import write_page
from retigrade.screening.cases import build_cases
from retigrade.screening.policy import load_policy


def test_ten_thousand_photographs_make_small_pages_that_hold_every_case(tmp_path):
    findings = [
        Finding("graded", grade=n % 5, score=n % 5, path=f"{n}_{eye}", patient=f"P{n}", eye=eye)
        for n in range(5000)
        for eye in ("left", "right")
    ]
    cases = build_cases(findings, load_policy(), {})
    write_page(Screening(findings, cases, "model", "policy", []), {}.get, "", tmp_path)

    pages = {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()}
    assert max(map(len, pages.values())) < 1_000_000
    links = re.findall(r'href="([^"#]+)#([^"]+)">(P\d+)<', pages["report-index.html"])
    assert len(links) == 5000
    for page, anchor, patient in links[::97]:
        assert re.search(rf'id="{anchor}">\s*<div[^>]*>\s*<h3>{patient}<', pages[page])
    assert "proliferative" in pages["report.html"]
