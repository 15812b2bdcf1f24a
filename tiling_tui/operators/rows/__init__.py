"""What row reductions and pdist share: tiles of rows, cut into chunks of columns."""
