"""The character CNN over mutation sentences, and the image networks that its paper compares it with."""
