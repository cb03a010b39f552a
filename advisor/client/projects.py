"""Which transcripts are a project's. Their folder's name is not enough: it is lossy, and sessions move."""

from pathlib import Path

from advisor.client import folders, repository, transcript_ends


class Project:
    def __init__(self, root: Path, cwd: Path) -> None:
        self._root = root
        self._cwd = cwd.resolve()
        self._own_folders = folders.project_folders(root, str(self._cwd))

    def transcript_folders(self) -> list[Path]:
        """Its own, then those of the worktrees that its sessions may have moved to."""
        hidden_inside = (self._root / "projects").glob(f"{folders.project_name(str(self._cwd))[:200]}--*")
        trees = repository.worktrees(self._cwd)
        elsewhere = (each for tree in trees for each in folders.project_folders(self._root, str(tree)))
        return folders.distinct([*self._own_folders, *sorted(hidden_inside), *elsewhere])

    def is_at(self, cwd: str) -> bool:
        return folders.same_project(cwd, str(self._cwd))

    def began(self, transcript: Path) -> bool:
        return self.is_at(transcript_ends.beginning(transcript).cwd)

    def owns(self, transcript: Path) -> bool:
        """It began here, or it lies in our folder and is not another project's that shares that folder."""
        first = transcript_ends.beginning(transcript).cwd
        if self.is_at(first):
            return True
        holder = next((each for each in transcript.parents if each in self._own_folders), None)
        if holder is None:
            return False
        last = transcript_ends.ending(transcript).cwd
        return self.is_at(last) or not any(
            holder in folders.project_folders(self._root, cwd) for cwd in (first, last) if cwd
        )
