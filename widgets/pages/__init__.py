"""The screens. Each lays out panels, and turns keys into intents."""
