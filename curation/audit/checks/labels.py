from curation.audit.checks.raters import items_of, panel_name

__all__ = ["items_of", "panel_name"]
