"""The tagger of Rodriguez 2015, "Extracting keywords from email data using distributed word vectors"."""
