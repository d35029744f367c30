"""Print the JSON Schema of matrix.yaml, which gives editors completion."""

import argparse

from harness.base.settings import Settings
from harness.cli import arguments
from harness.matrix.schema import json_schema
from harness.report import terminal


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)


def main(args: argparse.Namespace, settings: Settings) -> int:
    terminal.show_json(json_schema())
    return 0
