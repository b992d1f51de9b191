"""From shards to an exported model. Knows no model family by name."""
