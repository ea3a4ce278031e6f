"""Sends the outbox's events, and alerts, to other systems. Each endpoint is a consumer with a watermark of its own."""

from shelfgate.channels.webhooks.messages import send_alert
