"""The screens. Each lays out panels, and turns keys and clicks into requests."""
