"""From screened clips to items: selection, splits and prompts."""
