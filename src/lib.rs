//! dlq-console
