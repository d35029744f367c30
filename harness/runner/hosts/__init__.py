"""The ways in which a script can be run."""

from harness.matrix import model
from harness.runner.hosts.juliacall import Juliacall
from harness.runner.hosts.protocol import Host
from harness.runner.hosts.script import Script

HOSTS: dict[model.Host, Host] = {"julia": Script(), "juliacall": Juliacall()}
