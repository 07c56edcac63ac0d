"""The long-running process: polling, config reloads, signals and announcements around the runner."""
