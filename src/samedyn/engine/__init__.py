"""Every sweep over rows or pairs of rows. Tiles, threads, chunks and clusters stop here."""
