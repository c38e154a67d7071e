"""The gRPC services: translate, call inward, translate back."""
