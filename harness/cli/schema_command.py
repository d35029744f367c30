"""Print the JSON Schema of matrix.yaml, which gives editors completion."""

import argparse

from harness.base.settings import Settings
from harness.cli import options
from harness.matrix.schema import json_schema


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_json(parser)


def main(args: argparse.Namespace, settings: Settings) -> int:
    options.print_json(json_schema())
    return 0
