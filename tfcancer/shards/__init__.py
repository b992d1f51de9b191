"""TFRecord shards: how records are written, stored and streamed. Knows no model family."""
