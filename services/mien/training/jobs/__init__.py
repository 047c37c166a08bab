"""Training on Celery workers. SQL holds the jobs; Redis only tells workers to look."""
