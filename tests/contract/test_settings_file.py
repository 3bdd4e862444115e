from urllib.parse import unquote

import pytest

from dayloom_agent.models.settings import ModelSettings
from dayloom_config.settings import Settings
from dayloom_config.settings_file import settings_path
from dayloom_errors import StartupError
from dayloom_routines.schedule import RoutineSettings


@pytest.fixture
def file(tmp_path):
    assert settings_path().is_relative_to(tmp_path)
    settings_path().parent.mkdir(parents=True)
    return settings_path()


def test_it_comes_below_the_environment_and_dot_env(file, tmp_path, monkeypatch):
    file.write_text('LLM_MODEL=saved\nLLM_API_KEY=saved\nLLM_TIMEOUT=5\nLLM_EXTRA_BODY=\'{"a": "${HOME}"}\'\nLLM_API=')
    (tmp_path / ".env").write_text("LLM_MODEL=here\nLLM_API_KEY=here\nLLM_TIMEOUT=")
    monkeypatch.setenv("LLM_MODEL", "shell")
    model = ModelSettings.load()
    assert (model.model, model.api_key, model.timeout, model.api) == ("shell", "here", 5, None)
    assert model.extra_body == {"a": "${HOME}"}
    assert ModelSettings(_env_file=None).timeout == 120


def test_a_relative_path_starts_at_the_file(file):
    file.write_text("DAYLOOM_BACKUP_DIR=copies\nDAYLOOM_NOTES_DATABASE_URL=sqlite:///n.db\n")
    assert RoutineSettings.load().backup_dir == file.parent / "copies"
    assert unquote(Settings.load().database_url("notes")) == f"sqlite:///{file.parent}/n.db"


@pytest.mark.parametrize(
    ("content", "problem"),
    [(b"DAYLOOM_TOKEN=short", "DAYLOOM_TOKEN is not valid"), ("A=b".encode("utf-16"), "settings.env is not UTF-8")],
)
def test_a_wrong_file_is_explained(file, content, problem):
    file.write_bytes(content)
    with pytest.raises(StartupError, match=problem):
        Settings.load()
