"""The dashboard: a Dash app whose callbacks all run in the browser, so that it needs no server.

Python computes and the browser looks up. Read `layout`, `callbacks`, `templates` and `panels`, in that order.
`atlas_dash.site` turns the app and its data into files.
"""
