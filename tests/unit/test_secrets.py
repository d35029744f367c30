import pytest

from harness.base.secrets import Secrets

VALUE = "ghp_0123456789abcdefXYZ"


@pytest.mark.parametrize(
    "name", ["GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "DOCUMENTER_KEY", "PGPASSWORD", "npm_config__auth", "GH_PAT"]
)
def test_names_that_mark_a_secret(name):
    assert Secrets({name: VALUE}).mask(f"a {VALUE} b") == "a *** b"


@pytest.mark.parametrize(
    "name", ["PATH", "PWD", "GIT_AUTHOR_NAME", "SSH_AUTH_SOCK", "TOKEN_FILE", "KEYBOARD", "MONKEY"]
)
def test_names_that_do_not(name):
    assert Secrets({name: VALUE}).mask(VALUE) == VALUE


@pytest.mark.parametrize(
    ("value", "printed", "masked"),
    [
        ('pa$$"word\\', r'["A_KEY=pa\$\$\"word\\"]', '["A_KEY=***"]'),
        ("first line of the key\nsecond line of the key", "x second line of the key y", "x *** y"),
        ("1", '["A_KEY=1", "B=1"] "A_KEY"  => "1"', '["A_KEY=***", "B=1"] "A_KEY"  => "***"'),
        (VALUE, f'"A_KEY" => "{VALUE[:12]}\u2026\n', '"A_KEY" => "***\u2026\n'),
        (VALUE, f"{VALUE[:9]}\n[... 2 MB left out ...]\n{VALUE[-9:]} x", "***\n[... 2 MB left out ...]\n*** x"),
        (VALUE, f"{VALUE[5:]} and {VALUE[:10]}...", "*** and ***..."),
        ("https://hooks.invalid/abc", "see https://julialang.org", "see https://julialang.org"),
    ],
)
def test_the_ways_in_which_a_value_is_printed(value, printed, masked):
    assert Secrets({"A_KEY": value}).mask(printed) == masked


def test_a_command_of_pkgs_that_fails_shows_only_the_known_variables():
    secrets = Secrets({"DBPASS": 'a$"b', "HOOK": VALUE, "MODE": "mine", "LANG": "C"})
    printed = rf'setenv(`7z`,["DBPASS=a\$\"b", "LANG=C", "MODE=declared", "HOOK={VALUE[:5]}...'
    assert secrets.mask(printed) == 'setenv(`7z`,["DBPASS=***", "LANG=C", "MODE=declared", "HOOK=***'
