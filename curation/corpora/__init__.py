"""One reader for each corpus. A reader tells a `Corpus` what the files say; the `Corpus` does the accounting."""
