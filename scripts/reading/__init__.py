"""Prepares blind readings of briefs and advice: python -m scripts.reading"""
