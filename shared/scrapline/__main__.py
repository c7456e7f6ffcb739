from scrapline.cli.main import main

main()
