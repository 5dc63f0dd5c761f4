"""The sentences that caregivers read outside the portal's templates. All of it is plain text."""
