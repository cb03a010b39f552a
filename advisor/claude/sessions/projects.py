"""Decides which transcripts belong to a project.

The name of a transcript's folder is not enough, because two projects can share a name and sessions can move.
"""

from pathlib import Path

from advisor.claude.sessions import project_transcripts, repository, transcript_ends


class Project:
    def __init__(self, root: Path, cwd: Path) -> None:
        self._root = root
        self._cwd = cwd.resolve()
        self._own_folders = project_transcripts.project_folders(root, str(self._cwd))

    def transcript_folders(self) -> list[Path]:
        """The project's own transcript folders, then those of the worktrees that its sessions may have moved to."""
        found = list(self._own_folders)
        # A worktree in a hidden folder, such as .claude/worktrees, has two dashes after the project's name.
        name = project_transcripts.project_name(str(self._cwd))[:200]
        found += sorted((self._root / "projects").glob(f"{name}--*"))
        for worktree in repository.worktrees(self._cwd):
            found += project_transcripts.project_folders(self._root, str(worktree))
        return project_transcripts.distinct(found)

    def is_at(self, cwd: str) -> bool:
        return project_transcripts.same_project(cwd, str(self._cwd))

    def began(self, transcript: Path) -> bool:
        return self.is_at(transcript_ends.beginning(transcript).cwd)

    def owns(self, transcript: Path) -> bool:
        """Whether a session began in this project, or lies in the project's folder and is no other project's."""
        first_cwd = transcript_ends.beginning(transcript).cwd
        if self.is_at(first_cwd):
            return True
        holders = [folder for folder in transcript.parents if folder in self._own_folders]
        if not holders:
            return False
        last_cwd = transcript_ends.ending(transcript).cwd
        if self.is_at(last_cwd):
            return True
        for cwd in (first_cwd, last_cwd):
            if cwd and holders[0] in project_transcripts.project_folders(self._root, cwd):
                return False  # The session belongs to another project that shares this transcript folder.
        return True
