"""The default segmenter: two small U-Nets. Its model card is docs/network.md."""
