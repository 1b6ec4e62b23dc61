from curation.agreement.vote_store import check_files

__all__ = ["check_files"]
