"""Measure the release binary beside its peers. docs/benchmarks.md has the method and the figures."""

import argparse
import tempfile
from pathlib import Path

import audit_quality
import audit_speed
import duplicates_speed
import hosts
import improve_quality
import lifecycle
import meaning
import quality
import routing_speed
import scale
import sync_speed
from measure import Bench

SUITES = {
    "quality": quality.run,
    "lifecycle": lifecycle.run,
    "duplicates": duplicates_speed.run,
    "routing": routing_speed.run,
    "hosts": hosts.run,
    "audit": audit_speed.run,
    "audit-quality": audit_quality.run,
    "sync": sync_speed.run,
    "improve": improve_quality.run,
    "meaning": meaning.run,
    "scale": scale.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path, help="the evaluation kit: a folder with bench/ and corpus/")
    parser.add_argument("--only", choices=SUITES, action="append", help="run this suite alone")
    parser.add_argument("--curator", type=Path, default=Path("target/release/curator"))
    parser.add_argument("--model-policy", type=Path, help="a policy that names the model and its cache")
    args = parser.parse_args()
    policy = args.model_policy and args.model_policy.resolve()
    for suite in args.only or SUITES:
        with tempfile.TemporaryDirectory() as scratch:
            SUITES[suite](Bench(args.curator.resolve(), args.kit.resolve(), Path(scratch), policy))


if __name__ == "__main__":
    main()
