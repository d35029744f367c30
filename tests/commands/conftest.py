"""Every command and workflow, through a fake runner. See support/fake.py for the language of the scripts."""

import pytest

from support.fake import FakeProject


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = FakeProject(tmp_path.resolve(), monkeypatch)
    yield project
    project.close()
